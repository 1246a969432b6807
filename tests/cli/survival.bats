#!/usr/bin/env bats
# Targets that misbehave, and files that are damaged or past a limit.
# shellcheck disable=SC2016
load helpers

is_whole() {
    check_holds 'finding("unfinished") == null and finding("damaged") == null'
}

# edit_trace PYTHON: on the bytearray `data`, whose buffers start at `starts`.
edit_trace() {
    /usr/bin/python3 -c 'import struct, sys
data = bytearray(open("trace.etl", "rb").read())
starts = [0]
while (end := starts[-1] + struct.unpack_from("<I", data, starts[-1])[0]) < len(data):
    starts.append(end)
exec(sys.argv[1])
open("trace.etl", "wb").write(data)' "$1"
}

@test "a target that is killed leaves its samples and a whole trace" {
    compile busy.c busy
    run -137 record sh -c '(sleep 0.3; kill -KILL $$) & exec ./busy 20'
    is_whole
    report_holds 'row("busy").total_s > 0.02'
}

@test "a target that daemonises runs on after the recording" {
    record sh -c 'setsid sh -c "until [ -e go ]; do sleep 0.05; done; touch done" >/dev/null 2>&1 3>&- &'
    is_whole
    touch go
    wait_until test -e "done"
}

@test "a set-uid program keeps its privilege, and the time that it hid is told" {
    need_root
    need_paranoid_2
    compile busy.c busy
    cp "$(command -v id)" whoami
    chmod u+s busy whoami
    [[ $(unprivileged ./whoami -u) == 0 ]] || skip "set-uid has no effect here"
    run -0 unprivileged ./truecycle record -q sh -c './whoami -u; ./busy 0.4'
    [[ ${lines[0]} == 0 ]]
    is_whole
    check_holds '.verdict != "good" and finding("outside-counters") != null'
}

@test "in a fork storm every process is listed, or the loss is told" {
    record bash -c 'storm() { (($1 == 0)) || { storm $(($1 - 1)) & storm $(($1 - 1)) & wait; }; }; storm 9'
    is_whole
    report_holds '(.rows | length) == 1023 or finding("records-lost") != null' --view processes
}

@test "with few descriptors the command runs whole or not at all" {
    compile busy.c busy
    local limit outcomes=
    for limit in {4..40} 4096; do
        rm -f ran
        run --separate-stderr bash -c 'exec 3>&- 4>&-; ulimit -n $0; exec truecycle record -q sh -c "./busy 0.01 && touch ran"' "$limit"
        outcomes+=" $status"
        if ((status == 0)); then
            [[ -e ran ]]
            is_whole
        else
            # shellcheck disable=SC2154
            [[ $status == 125 && ! -e ran && $stderr =~ 'open files'|'file descriptors' ]] || { echo "$limit: $status $stderr"; false; }
        fi
    done
    [[ $outcomes == *125*' 0' ]]
}

@test "a buffer whose header is gone costs only its own samples" {
    compile recursion.c recursion
    for options in -q --plain; do
        truecycle record "$options" -F 5000 ./recursion 30 0.6
        all=$(truecycle check --json | jq .samples)
        edit_trace 'at = starts[len(starts) // 2]; data[at:at + 200] = bytes(200)'
        check_holds "finding(\"unfinished\") == null and .samples > $all * 0.6 and finding(\"damaged\") != null"
    done
}

@test "a plain trace from Windows is taken up again at the next buffer" {
    windows_trace switches
    whole=$(truecycle dump --counts --json | jq .records)
    edit_trace 'data[starts[1]:starts[1]] = bytes(starts[1])'
    truecycle dump --counts --json | holds ".records == $whole"
    check_holds 'finding("damaged") != null'
}

@test "a file that would expand beyond reason is refused at once" {
    record true
    edit_trace 'struct.pack_into("<I", data, 104, 1 << 24)
struct.pack_into("<Q", data, 56, 0)
del data[starts[1]:]
for cpu in range(4000):
    data += struct.pack("<I36xH6xIH18x", 80, cpu, 1 << 24, 0x60) + bytes(8)'
    run -1 truecycle report
    [[ $output == *'times its size; the limit is 1000'* ]]
    truncate -s 70M trace.etl
    run -1 truecycle report
    [[ $output == *'the limit is 1 GB'* ]]
    printf '\2' | dd of=trace.etl bs=1 seek=107 conv=notrunc status=none
    run -1 truecycle report
    [[ $output == *'the limit is 16 MB'* ]]
    truecycle record -q -o other.etl true
    run -2 truecycle export other.etl -o trace.etl
    [[ $output == *'a trace itself'* ]]
}

@test "nesting past the limit is refused, in XML and in a filter" {
    record true
    echo "<WpaProfileContainer>$(printf '<a>%.0s' {1..100000})" >deep.xml
    run -1 truecycle export --profile deep.xml
    [[ $output == *'more than 256 deep'* ]]
    run -2 truecycle export --filter "$(printf '(%.0s' {1..30000})"
    [[ $output == *64* ]]
}
