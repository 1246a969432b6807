#!/usr/bin/env bats
# The file is a real ETL trace, and survives whatever happens to the recorder.
# shellcheck disable=SC2016
load helpers

strict_reader_agrees() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/etl_rules.py" "$1" >strict.json
    truecycle dump "$1" --counts --json | holds '.hooks == $strict[0]' --slurpfile strict strict.json
}

unpack_sample() {
    xz -dc "$TRUECYCLE_SAMPLES/etl-samples/$1.etl.xz" >trace.etl
    EXPECTED=$TRUECYCLE_SAMPLES/etl-samples/$1.expected.json
}

@test "compressed and plain traces keep the rules that other readers rely on" {
    compile recursion.c recursion
    record -o small.etl sh -c './recursion 50 0.4 & ./recursion 50 0.4; wait'
    record -o plain.etl --plain sh -c './recursion 50 0.4 & ./recursion 50 0.4; wait'
    for trace in small.etl plain.etl; do
        strict_reader_agrees $trace
        holds '.["0x0301"] == 3 and .["0x0302"] == 3 and .["0x0501"] == 3 and .["0x030A"] >= 9
            and .["0x0F49"] >= 1 and .["0x0F4A"] == .["0x0F49"]
            and .["0x0F2E"] > 700 and .["0x1820"] == .["0x0F2E"]' <strict.json
        report_holds 'row("descend").total_share > 0.9' $trace
    done
    (($(stat -c %s small.etl) * 5 < $(stat -c %s plain.etl)))
}

@test "dump shows each record with its fields" {
    record true
    truecycle dump | grep ' Truecycle/Format Version=1 '
    truecycle dump --json | holds '.[0].type == "Header" and .[-1].type == "Truecycle/Finished"
        and any(.type == "Process/End" and .fields.exit_status == 0 and .fields.name == "true")
        and (map(.ticks) | . == sort)'
}

@test "every trace from Windows gives its published counts" {
    need_samples
    for packed in "$TRUECYCLE_SAMPLES"/etl-samples/*.etl.xz; do
        unpack_sample "$(basename "$packed" .etl.xz)"
        truecycle dump --counts --json | holds '.records == $expected[0].records
            and .hooks == ($expected[0].counts | with_entries(select(.key | startswith("0x"))
                                                              | .key |= .[:6]))' \
            --slurpfile expected "$EXPECTED"
    done
}

@test "the strict reader accepts what Windows wrote, so its rules are real" {
    need_samples
    for name in net.4.5.2.x64 ShutdownPerfDiagLogger; do
        unpack_sample $name
        strict_reader_agrees trace.etl
    done
}

@test "a CPU profile from Windows gives each process its published samples" {
    need_samples
    unpack_sample net.4.5.2.x64
    truecycle report --json --view processes | holds '.samples == 6320
        and ([.rows[] | select(.pid > 0 and .samples > 0)
              | {key: "\(.process)(\(.pid))", value: .samples}] | from_entries)
            == ($expected[0].samples.by_process_without_tid_0 | with_entries(.key |= sub(" "; "")))' \
        --slurpfile expected "$EXPECTED"
}

@test "another provider's TraceLogging fields are decoded" {
    need_samples
    unpack_sample primitive-types
    truecycle dump --json | holds '.[2] | .type == "solar_system/PrimitiveTypesTest" and .cpu == 2
        and (.time | near(2.942306; 0.000001))
        and (.fields | .string_type == "Mercury" and .int16_type == -51 and .uint64_type == 204)'
    check_holds 'finding("no-samples").message | contains("never enabled")'
}

@test "a trace can be read while it is recorded, and after kill -9 of the recorder" {
    compile busy.c busy
    truecycle record -q "$PWD/busy" 25 3>&- &
    wait_until has_samples 1500
    wait_until has_a_named_second trace.etl
    report_holds 'finding("unfinished") != null and row("busy").total_share > 0.9'

    # The kernel's own count of the command's CPU time, in hundredths of a second.
    used=$(awk '{ print $14 + $15 }' "/proc/$(pgrep -f "^$PWD/busy")/stat")
    kill -KILL $!
    wait $! || true
    pgrep -f "^$PWD/busy"
    report_holds ".metrics.cpu_time_s.value > $used / 100 - 2 and .samples > $used * 10 - 2000"
    share_of_stacks '^busy;_start;.*;main;work;busy;spin_\[i\]' 95
    run -3 truecycle check
    [[ $output == *'degraded [unfinished]'* ]]
}

# Records into $1, and runs the rest as a command once a second of named samples is in the file.
# The recorder's pid is $recorder, and the recorded command goes on until the recording has stopped.
record_until_starved() {
    local trace=$1 status=0
    shift
    truecycle record -o "$trace" sh -c './busy 50 & echo $! >pid; wait; touch survived' 2>messages &
    recorder=$!
    wait_until has_a_named_second "$trace"
    "$@"
    wait_until grep -q 'Recording has stopped' messages
    kill "$(<pid)"
    wait "$recorder" || status=$?
    cat messages
    return "$status"
}

has_a_named_second() {
    truecycle report --json "$1" | jq -en 'input | .samples > 900 and any(.rows[]; .function == "busy")'
}

@test "on a full disk the command runs on, and the trace reads up to there" {
    need_mount_namespace
    compile busy.c busy
    mkdir disk
    export -f record_until_starved has_a_named_second wait_until
    run -125 unshare -m bash -c 'mount -t tmpfs -o size=1m tmpfs disk
        record_until_starved disk/trace.etl dd if=/dev/zero of=disk/filler
        status=$?; cp disk/trace.etl .; exit $status'
    [[ $output == *'No space left on device'*'is unfinished'* && -e survived ]]
    report_holds '.samples > 900 and row("busy").total_share > 0.9
        and finding("unfinished") != null and finding("damaged") == null'
}

limit_file_size() {
    prlimit --pid "$recorder" --fsize=$(($(stat -c %s trace.etl) + 100))
}

@test "a limit on file size is a full disk too" {
    compile busy.c busy
    run -125 record_until_starved trace.etl limit_file_size
    [[ $output == *'File too large'*'The command exited with status 0.' ]]
    report_holds '.samples > 200 and row("busy").total_share > 0.8 and finding("unfinished") != null
        and finding("time-unexplained") == null'
}

@test "samples lost to a stopped recorder are counted, even at the very end" {
    compile busy.c busy
    record sh -c './busy 0.3; kill -STOP $PPID; ./busy 0.4; kill -CONT $PPID'
    check_holds '.verdict == "degraded" and (.lost + .samples | near(700; 40)) and .lost > 200
        and (finding("samples-lost").share | near(0.45; 0.12))'
    report_holds 'row("[samples lost]").self_share > 0.3'
}

@test "other files are named for what they are" {
    : >empty
    echo PERFILE2 >perf.data
    echo 'some text' >text
    mkfifo pipe
    while IFS='|' read -r file complaint; do
        run -1 truecycle report "$file"
        [[ $output == *"$complaint"* ]]
    done <<'END'
missing|cannot open missing: No such file
empty|empty is empty
perf.data|perf.data is cut short
text|text is not an ETL trace
pipe|pipe is a pipe
.|. is a directory
/bin/sh|is a program, not a trace
END
}
