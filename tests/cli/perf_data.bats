#!/usr/bin/env bats
# Reading perf.data. Figures are held against perf's own, so none depends on the machine's speed.
# shellcheck disable=SC2016
load helpers

perf() {
    HOME=$SCRATCH command perf "$@"
}

perf_record() {
    export HOME=$SCRATCH
    perf record -q -e task-clock -F 2003 "$@"
}

made_up() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/perf_writer.py" "$1" perf.data
}

sample() {
    need_samples
    cp "$TRUECYCLE_SAMPLES/perf-samples/$1.data" .
}

# modules_of FILE EVENT: as in the samples' expected.json.
modules_of() {
    truecycle export "$1" --source "$2" --group-by module --columns count:sum,weight:sum --format json 2>/dev/null |
        jq --arg event "$2" 'map([.[]] | {module: (.[0] | sub("^\\[kernel]$"; "[kernel.kallsyms]")), samples: .[1],
            period: (.[2] * (if $event == "cpu-clock" then 1e9 else 1 end) | round)})'
}

# shellcheck disable=SC2120
same_samples_as_perf() {
    report_holds ".samples == $(perf script -F tid -G 2>/dev/null | wc -l) and .samples > 50" perf.data "$@"
}

@test "on real CPUs, each event's samples, periods and modules are perf's, and so are the losses" {
    need_samples
    cd "$TRUECYCLE_SAMPLES/perf-samples"
    checked=0
    while read -r file event expected; do
        modules_of "$file" "$event" | holds '(map(.samples) | add) == $want.samples
            and (map(.period) | add) == $want.period and $want.top_modules - . == []' --argjson want "$expected"
        check_holds ".lost == $(jq ".[\"$file\"].lost" expected.json)" "$file"
        checked=$((checked + 1))
    done < <(jq -r 'to_entries[] | .key as $file | .value.events | to_entries[] | "\($file) \(.key) \(.value)"' expected.json)
    ((checked >= 26))
}

@test "two real CPUs are compared, each under its own name" {
    sample haswell-lost-samples && sample bonnell-i686
    run -0 truecycle compare haswell-lost-samples.data bonnell-i686.data
    [[ $output == *'1: Intel(R) Celeron(R) 2955U @ 1.40GHz  2: Intel(R) Atom(TM) CPU N570'* ]]
    [[ $output =~ CPI\ +1\.212\ +3\.104 ]] # 1,940,291 / 1,600,240 and 264,438,523 / 85,205,501
    report_holds '.metrics.cpu_time_s.value == null and (.metrics.cpu_time_s.reason | contains("clock"))' bonnell-i686.data
}

@test "the verdict tells of losses, silent events, idle CPUs and the parts that are skipped" {
    sample arm64-simpleperf-lost && sample sandybridge-fixed-period
    sample skylake-pt-switches && sample zen4-lbr
    check_holds '(finding("samples-lost") | .severity == "degraded" and (.share | near(651 / 706; 0.001)))' arm64-simpleperf-lost.data
    check_holds '(finding("event-unsampled").message | contains("branch-misses")) and finding("throttled") != null
        and finding("idle-samples").severity == "degraded"' sandybridge-fixed-period.data
    report_holds '.metrics.cpu_time_s.value < 0.1' sandybridge-fixed-period.data
    check_holds '(finding("parts-skipped").message | contains("Intel PT")) and finding("event-unsampled") == null' skylake-pt-switches.data
    check_holds 'finding("parts-skipped").message | contains("branch stacks")' zen4-lbr.data
}

@test "nothing of this machine names another one's code" {
    sample zen2 && sample nehalem
    for file in zen2.data nehalem.data; do
        check_holds '.named_frames < 0.3 and finding("symbols-missing").severity == "degraded"' "$file"
        report_holds 'all(.rows[]; .function | test("\\+0x|^\\["))' --limit 0 "$file"
    done
}

@test "stack copies are unwound to their root, also through a library that has no build id in the file" {
    compile three_to_one.c program
    perf_record --call-graph dwarf ./program
    same_samples_as_perf
    report_holds '.verdict == "good" and row("_start").total_share > 0.9 and row("three").total_share > row("one").total_share
        and row("churn").self_share > 0.9' --limit 0 perf.data
    report_holds 'any(.rows[]; (.file // "") | endswith("spin.h"))' --view lines perf.data
}

@test "every command reads perf.data, from a pipe too, and the converted trace says the same" {
    compile three_to_one.c program
    perf_record --call-graph dwarf --buildid-mmap -z -o - ./program | tee perf.data | truecycle report - --json >piped.json
    truecycle export perf.data -o trace.etl
    truecycle report --json <perf.data - | cmp - piped.json
    rm program && rm -rf .debug
    truecycle report --json | cmp - piped.json
    truecycle report - --json < <(cat trace.etl) | cmp - piped.json
    holds '.verdict == "good" and row("churn").self_share > 0.9' <piped.json
    truecycle dump perf.data --counts | grep -q Origin
    truecycle view perf.data
    [[ -s perf.data.html ]]
    run -2 truecycle export trace.etl --format csv -o perf.data
    run -1 truecycle export trace.etl -o again.etl
    [[ $output == *'no perf.data file'* && ! -e again.etl ]]
}

@test "names need a matching build id, from the file's path, perf's cache, --symbol-path or a debug file" {
    compile three_to_one.c program
    perf_record ./program
    mkdir kept debug && cp program kept/ && objcopy --only-keep-debug program debug/program.debug
    compile busy.c program
    named='row("churn").self_share > 0.9'
    report_holds "$named" perf.data
    rm -rf .debug
    report_holds '.verdict == "degraded" and (.rows[0].function | startswith("program+0x"))
        and (finding("symbols-missing").message | contains("nothing here has its build id"))' perf.data
    report_holds "$named" perf.data --symbol-path kept
    report_holds "$named" perf.data --symbol-path debug
    perf_record --no-buildid kept/program
    report_holds '(.rows[0].function | startswith("program+0x")) and (finding("symbols-missing").remedy | contains("--buildid-mmap"))' perf.data
}

@test "a program that was rebuilt while perf ran does not get the names of its successor" {
    compile busy.c first -DBUSY=first_work && compile busy.c second -DBUSY=second_work
    perf_record sh -c 'cp first program; ./program 0.1; rm program; cp second program; ./program 0.1'
    report_holds 'row("first_work") == {} and (row("second_work").total_share | near(0.5; 0.2))' --limit 0 --no-inline perf.data
}

@test "the verdict tells of children that perf did not follow, and of time before its delay" {
    compile busy.c busy
    perf_record --per-thread sh -c './busy 0.05; true'
    check_holds 'finding("children-left-out").severity == "degraded"' perf.data
    for switches in --switch-events --no-buffering; do
        perf_record --delay 200 $switches ./busy 0.6
        span=$(perf script -F time | awk 'NR == 1 { first = $1 } END { print $1 - first }')
        report_holds "finding(\"delayed\") != null and .metrics.elapsed_s.value < $span + 0.1" perf.data
    done
    perf_record ./busy 0.05
    check_holds 'finding("delayed") == null' perf.data
}

@test "a clock that covers only a part is not taken for the CPU time, and --source picks by name" {
    need_kernel_access
    compile busy.c busy
    job=(sh -c './busy 0.1; dd if=/dev/urandom of=/dev/null bs=1M count=20 status=none')
    perf record -q -e cpu-clock:k "${job[@]}"
    report_holds '.metrics.cpu_time_s.value == null and finding("kernel-only") != null' perf.data
    perf record -q -e cpu-clock:u -e cpu-clock:k "${job[@]}"
    report_holds '.metrics.cpu_time_s.value == null and .rows[0].function == "churn"' --source cpu-clock:u perf.data
    perf record -q -e cpu-clock/name=mine/ -e cpu-clock:k "${job[@]}"
    report_holds '.metrics.cpu_time_s.value > 0.05 and row("churn").samples > 0' --source mine perf.data
    report_holds 'all(.rows[]; .function != "churn")' --source cpu-clock:k perf.data
}

@test "nothing is said of other programs, of stacks that the shown event lacks, or of unknown locks" {
    compile busy.c busy
    perf record -q --switch-events -e cpu-clock/call-graph=no/ -e page-faults/call-graph=dwarf/ \
        taskset -c "$(one_cpu)" sh -c './busy 0.15 & ./busy 0.15 & ./busy 0.15; wait'
    check_holds '.complete_stacks == null and (finding("waited-for-cpu") | . != null and (tostring | test("other programs had|more busy threads than") | not))' perf.data
    run -0 truecycle report --view locks perf.data
    [[ $output == *'context-switches'* ]]
}

@test "the kernel is named by its build id, wherever it lies now" {
    need_root
    perf_record dd if=/dev/urandom of=/dev/null bs=1M count=40 status=none
    hottest=$(perf report --stdio -q --sort sym 2>/dev/null | awk 'NR == 1 { print $NF }')
    report_holds ".rows[0] | .function == \"$hottest\" and .module == \"[kernel]\"" perf.data
    # As from another kernel, whose symbols perf had kept during another boot.
    id=$(perf buildid-list -k)
    /usr/bin/python3 -c 'import sys
data = open("perf.data", "rb").read()
open("other.data", "wb").write(data.replace(bytes.fromhex(sys.argv[1]), b"\x11" * (len(sys.argv[1]) // 2)))' "$id"
    report_holds '.rows[0].function | startswith("[kernel]+0x")' other.data
    cache=.debug/.build-id/11/$(tr 0-9a-f 1 <<<"${id:2}")
    mkdir -p "$cache"
    perl -pe 's/^(\w+)/sprintf "%x", hex($1) - 0x200000/e' /proc/kallsyms >"$cache/kallsyms"
    report_holds ".rows[0].function == \"$hottest\"" other.data
}

@test "the verdict tells of stacks cut at 8 KB, and of callers lost without frame pointers" {
    compile recursion.c deep
    perf_record --call-graph dwarf ./deep 800 0.1
    check_holds '.verdict == "degraded" and (finding("stacks-truncated") | .share > 0.8 and (.message | contains("8 KB")))' perf.data
    compile three_to_one.c bare
    perf_record -g ./bare
    check_holds '.verdict == "degraded" and finding("callers-lost").share > 0.9 and .complete_stacks == null' perf.data
    compile three_to_one.c framed -O0 -fno-omit-frame-pointer
    perf_record -g ./framed
    same_samples_as_perf
    report_holds '.verdict == "good" and row("main").total_share > 0.9 and row("three").total_share > 0.5' --limit 0 perf.data
}

@test "switches give waits, and samples of them give the lock" {
    need_kernel_access
    compile two_locks.c two_locks
    perf_record --switch-events -e context-switches/period=1/ --call-graph dwarf --buildid-mmap ./two_locks 40 300 >/dev/null
    report_holds '.metrics.wait_time_s.value > 0 and .rows[0].lock == "index_lock"' --view locks perf.data
}

@test "the members of a group weigh what they have counted since the last sample" {
    compile three_to_one.c program
    perf record -q -e '{task-clock,page-faults}:S' ./program
    faults=$(perf script -F event,period | awk '/page-faults/ { sum += $1 } END { print sum }')
    rows_hold ".[0][\"weight:sum\"] == $faults and $faults > 0" perf.data --source page-faults --columns weight:sum
}

@test "perf stat record gives perf's counts" {
    perf stat record -x, -e task-clock,page-faults,duration_time -- sleep 0.05 2>said
    report_holds "(.rows[] | select(.event | startswith(\"page-faults\"))).count == $(awk -F, '/page-faults/ { print $1 }' said)
        and (.metrics.cpu_time_s.value * 1000 | near($(awk -F, '/task-clock/ { print $1 }' said); 0.02))" perf.data
}

@test "a killed perf's file is read as far as it goes" {
    compile busy.c busy
    export HOME=$SCRATCH
    command perf record -q -e task-clock -m 8 --buildid-mmap --call-graph dwarf -- "$PWD/busy" 30 &
    wait_until sh -c '[ "$(stat -c %s perf.data)" -gt 2000000 ]'
    kill -KILL $!
    truncate -s -100 perf.data
    report_holds '.samples > 150 and .verdict == "degraded" and finding("unfinished") != null and .named_time > 0.5' perf.data
}

@test "the other byte order reads the same, and a period may pass 32 bits" {
    made_up plain
    truecycle report perf.data --json >little.json
    holds '.samples == 40 and .metrics.cycles.value == 5000000390 and .rows[0].function == "app+0x20"' <little.json
    made_up big-endian
    truecycle report perf.data --json | cmp - little.json
}

@test "what a file does not hold is null" {
    made_up untimed
    report_holds '.samples == 40 and .rows[0].module == "app" and .metrics.elapsed_s.value == null' perf.data
    rows_hold 'all(.cpu == null and .time == null and .process == "app")' perf.data --columns cpu,time,process
    run -1 truecycle report perf.data --view usage
}

@test "records take effect in the order of their times, however far apart they are stored" {
    made_up disordered
    rows_hold '. == [{module: "later", "count:sum": 60000}, {module: "earlier", "count:sum": 30}]' perf.data --group-by module --columns count:sum
}

@test "on a hybrid CPU, totals and CPI are of all cores, and the report says what it leaves out" {
    made_up hybrid
    report_holds '.metrics.cycles.value == 16000 and .metrics.cpi.value == 1.6 and .rows[0].cpi == 1.6
        and (finding("core-types-apart") | .share == 0.25 and .severity == "degraded")' perf.data
}

@test "a callchain's deferred part is joined to its sample" {
    made_up deferred
    truecycle export perf.data --format folded | grep -q '^app;app+0x20;app+0x10;.*_\[k\] 1$'
}

@test "a loss that perf tells in two ways counts once" {
    made_up lost-twice
    check_holds '.lost == 12' perf.data
}

@test "seconds are never compared with cycles" {
    made_up plain
    record true
    output_holds 0 '.functions == [] and finding("sources-differ") != null' compare --json trace.etl perf.data
}

@test "damaged and endless input is refused with its cause" {
    made_up short-record
    run -1 truecycle report perf.data
    [[ $output == *'perf.data is damaged: the record at byte '*' is too short for its fields'* ]]
    made_up bomb
    run -1 timeout 20 truecycle report perf.data
    [[ $output == *'is damaged: it unpacks to'* ]]
    head -c 150 perf.data >cut.data
    run -1 truecycle report cut.data
    [[ $output == *'cut.data is cut short'* ]]
    run -1 timeout 20 sh -c 'yes | truecycle check -'
    [[ $output == *'standard input is not an ETL trace'* ]]
}
