#!/usr/bin/env bats
# Counters on this machine, which may have no PMU, and on the simulated ones.
# shellcheck disable=SC2016,SC2154
load helpers

PENRYN=CPU_CLK_UNHALTED.CORE:sa=2830000,CPU_CLK_UNHALTED.REF:sa=2830000,INST_RETIRED.ANY:sa=2830000

@test "simulated Penryn: with stacks, reference cycles are dead and CPU time is right" {
    compile busy.c busy
    record --backend sim:penryn -e $PENRYN ./busy 0.6
    report_holds '.simulated and (.metrics.cpu_time_s.value | near(0.6; 0.06))
        and .metrics.frequency_ratio.value == null and .metrics.ref_cycles.value == null
        and (.metrics.cpi.value | near(0.562; 0.005))
        and (finding("counter-dead").message | contains("CPU time: 0 s"))'
    share_of_stacks '^busy \[simulated\];_start;.*;main;work;busy' 95
    run -3 truecycle check
}

@test "simulated Penryn: without stacks, they work" {
    compile busy.c busy
    record --backend sim:penryn --no-stacks -e $PENRYN ./busy 0.6
    report_holds '(.metrics.frequency_ratio.value | near(1; 0.01)) and finding("counter-dead") == null'
}

@test "simulated Penryn: the timer's stacks alone are enough to kill them" {
    compile busy.c busy
    record --backend sim:penryn ./busy
    check_holds 'finding("counter-dead") != null'
}

@test "a PMU that is taken part-way is named at once, and placed in time" {
    compile busy.c busy
    run -0 on_terminal 100 -- truecycle record --backend sim:stolen ./busy 1.5
    [[ $output == *'truecycle (simulated): '*'is starved: the PMU was taken '* ]]
    report_holds '(.metrics.cpu_time_s.value | near(1.5; 0.15)) and .samples > 1400
        and (.metrics.elapsed_s.value as $last | finding("pmu-starved")
             | (.from_s | near(0.6; 0.2)) and (.until_s | near($last; 0.05)))
        and (.metrics.cycles.source | contains("scaled"))'
}

@test "a software event that waits with its group is scaled with it" {
    compile busy.c busy
    truecycle stat --json --backend sim:stolen -e '{cycles,page-faults}' ./busy 1 | holds 'all(.rows[]; .scaled)'
}

@test "default counters are sampled without stacks, and give each function its CPI" {
    compile busy.c busy
    record --backend sim:healthy ./busy 0.6
    report_holds '[.sources[].name] == ["timer", "cycles", "instructions", "ref-cycles"]
        and (row("churn").cpi | near(0.562; 0.03)) and row("main").cpi == null'
    report_holds '(.metrics.instructions.value as $all | [.rows[].self_events] | add | near($all; 10))
        and row("churn").self_share > 0.9 and row("main") == {}' --source INST_RETIRED.ANY
    /usr/bin/python3 "$BATS_TEST_DIRNAME/etl_rules.py" trace.etl |
        holds '.["0x0F49"] == 4 and .["0x0F2F"] > 1000 and .["0x1820"] == .["0x0F2E"]'
}

@test "-e replaces the defaults, and its events have stacks" {
    record -e page-faults:period=1 /usr/bin/python3 -c 'bytearray(9000000)'
    report_holds '[.sources[].name] == ["timer", "page-faults"]
        and row("Py_BytesMain").total_share > 0.5' --source faults --show-interpreter
    run -1 truecycle report --source cycles
    [[ $output == *"'cycles' was not sampled"*page-faults ]]
}

@test "a reference counter with another unit is found by its rate" {
    compile busy.c busy
    truecycle stat --json --backend sim:healthy -e cycles,ref-cycles=r13c ./busy |
        holds 'finding("ref-rate") != null and (.metrics.frequency_ratio
            | (.value | near(1; 0.1)) and (.source | contains("nominal rate")))'
}

@test "a default that is missing is a note, and one that was asked for is an error" {
    truecycle stat --json true | holds '.verdict == "good"
        and if .metrics.cycles.value then .metrics.cycles.value > 0 else finding("counter-missing").severity == "note" end'
    for command in record stat; do
        run -125 truecycle $command --backend sim:healthy -e LLC-loads touch started
        [[ $output == *'LLC-loads: this CPU does not offer it.' && ! -e started && ! -e trace.etl ]]
        run -2 truecycle $command -e cylces touch started
        [[ $output == *'nearest: cycles'* ]]
    done
}

@test "stat prints its table on standard error, and keeps the command's output and status" {
    run -9 --separate-stderr truecycle stat sh -c 'echo mine; exit 9'
    [[ $output == mine && $stderr == *task-clock*cycles*page-faults* ]]
    run -0 --separate-stderr truecycle stat --json echo mine
    [[ $stderr == mine ]]
    holds '[.rows[].event] == ["task-clock", "cycles", "ref-cycles", "instructions",
            "cache-references", "cache-misses", "branches", "branch-misses", "context-switches",
            "page-faults"]
        and all(.rows[]; .count != null or (.reason | length > 0)) and .rows[-1].count > 10' <<<"$output"
}

@test "stat -r gives means and intervals, and -o a trace that reports the same" {
    compile busy.c busy
    truecycle stat --json --backend sim:healthy -r 3 -o trace.etl ./busy 0.1 >stat.json
    holds '.runs == 3 and (.metrics.cpu_time_s | (.value | near(0.1; 0.02)) and .margin > 0)
        and .rows[1].margin_share > 0' <stat.json
    truecycle report --json | cmp - stat.json
    truecycle check
    /usr/bin/python3 "$BATS_TEST_DIRNAME/etl_rules.py" trace.etl
}

@test "each repeated run starts with the same signals, and a failing one is the last" {
    truecycle stat -r 2 grep '^Sig[BI]' /proc/self/status 2>/dev/null >masks
    [[ $(sort -u masks) == "$(grep '^Sig[BI]' /proc/self/status)" ]]
    run -1 truecycle stat -r 5 false
    [[ $output == *'stopped after run 1 of 5'* ]]
}

@test "stat -I prints a line for each interval, and they add up" {
    compile busy.c busy
    truecycle stat --json -I 100ms -e task-clock ./busy 0.35 2>lines |
        holds '(.intervals | length) >= 3
            and (.rows[0].count as $all | [.intervals[].counts[0].count] | add | near($all; 1000))'
    (($(grep -Ec '^ +[0-9]+\.[0-9]{3} +[0-9,]+$' lines) >= 3))
    run -2 truecycle stat -I 100 true
    [[ $output == *'with its unit'* ]]
}

@test "switches are never a silent 0 for an unprivileged user" {
    need_paranoid_2
    unprivileged ./truecycle stat --json sh -c 'sleep 0.01; sleep 0.01' |
        holds '.rows[8] | .event == "context-switches" and .count >= 2 and (.note | contains("resource usage"))'
    run -125 unprivileged ./truecycle stat -e cs true
    [[ $output == *'happens in the kernel'* ]]
}

@test "the doctor examines this machine" {
    run truecycle doctor --json
    ((status == 0 || status == 3))
    holds '(.cpu.name | length > 0) and (.nmi_watchdog | type) == "boolean"
        and .limits.perf_event_max_sample_rate > 0 and .permissions.access != "refused"
        and ([.tests[].event] | unique) == ["cycles", "instructions", "ref-cycles", "timer"]
        and all(.tests[] | select(.event == "timer"); .samples_taken > 0)' <<<"$output"
}

@test "the doctor finds the modes in which a counter is dead" {
    run -3 truecycle doctor --json --backend sim:penryn
    holds '[.tests[] | select(.result == "dead") | [.event, .mode, .observed, .expected > 0]]
        == [["ref-cycles", "stacks", 0, true], ["ref-cycles", "stacks+switches", 0, true]]' <<<"$output"
    truecycle doctor --backend sim:healthy
}

@test "the doctor explains a refusal" {
    compile deny_perf.c deny_perf
    run -3 ./deny_perf 1 truecycle doctor
    [[ $output == *'bad [refused]'*perf_event_paranoid* ]]
}

@test "every output from a simulated backend says so" {
    compile busy.c busy
    truecycle record --backend sim:healthy ./busy 0.1 2>&1 | grep simulated
    for command in report check 'export --format folded' 'dump --counts' 'compare trace.etl trace.etl' \
        'list --backend sim:healthy cycles' 'doctor --backend sim:healthy' 'stat --backend sim:healthy true'; do
        # shellcheck disable=SC2086
        run truecycle $command
        [[ $output == *simulated* ]]
    done
    for command in report check 'compare trace.etl trace.etl' 'list --backend sim:healthy cycles'; do
        # shellcheck disable=SC2086
        truecycle $command --json | holds .simulated
    done
}

@test "list says of each source whether it really counts" {
    truecycle list --json | holds '(.rows[0] | .event == "timer" and .counts and .interval == 1003000)
        and any(.rows[]; .event == "page-faults" and .counts)
        and all(.rows[]; .counts == (.status == "counts"))'
    run -1 truecycle list no-such-event
}

@test "list --cpu sets generations side by side" {
    need_x86
    truecycle list --json --cpu penryn,nehalem,skylake,SapphireRapids,zen3 | holds '
        def column($event; key): [.rows[] | select(.event == $event) | key];
        column("ref-cycles"; .encoding) == ["0x300", "0x300", "0x300", "0x13c", null]
        and column("cycles"; .fixed_counter) == [1, 1, 1, 1, null]
        and (column("bus-cycles"; .meaning) | unique | length) == 5'
    truecycle list --cpu penryn,skylake 'uops_issued.any' | grep -E '^UOPS_ISSUED:ANY +- +0x10e$'
}

@test "a starved stretch adds no weight to the samples before it" {
    compile busy.c busy
    record --backend sim:stolen -e cycles ./busy 1.2
    local seconds
    seconds=$(truecycle export --format json --columns weight:sum --range 0.1s 0.4s | jq '.[0][]')
    rows_hold ".[0][] / $seconds | near(2.83e9; 0.6e9)" --source cycles --columns weight:sum --range 0.1s 0.4s
}
