#!/usr/bin/env bats
# compare calls a change a change, and noise noise.
# shellcheck disable=SC2016
load helpers

# Each run takes the next of the times given, so that the scatter is the test's own.
stat_runs() {
    local file=$1
    shift
    printf '%s\n' "$@" >queue
    truecycle stat --backend sim:healthy -r $# -o "$file" \
        sh -c 'read -r time <queue; sed -i 1d queue; exec ./busy "$time"' 2>/dev/null
}

# gate_needs CODE[,CODE...]: trace.etl passes against its own copy only if those are allowed.
gate_needs() {
    cp trace.etl copy.etl
    run -1 truecycle compare trace.etl copy.etl --fail-above 5
    [[ $output == *"--allow ${1%%,*}\`"* ]]
    truecycle compare trace.etl copy.etl --fail-above 5 --allow "$1"
}

@test "a real slowdown fails the gate, and is split into instructions, CPI and frequency" {
    compile busy.c busy
    stat_runs old.etl 0.10 0.11 0.10 0.11
    stat_runs new.etl 0.21 0.20 0.21 0.20
    run -3 truecycle compare old.etl new.etl --fail-above 5
    [[ $output =~ CPU\ time\ x(1\.[7-9]|2\.[01])[0-9]+\ =\ instructions\ x.*CPI\ x1\.00.*frequency ]]
    truecycle compare old.etl new.etl --fail-above 150
    truecycle compare new.etl old.etl --fail-above 5
    truecycle compare old.etl new.etl --json | holds '.sides[1].runs == 4
        and .metrics.cpu_time_s[1].change == "higher" and .metrics.cpi[1].change == "within noise"
        and (.metrics.cache_misses_per_1000_instructions[0].value | near(1; 0.01))'
}

@test "a rise that may be noise neither passes the gate nor fails it" {
    compile busy.c busy
    stat_runs old.etl 0.05 0.15 0.10
    stat_runs new.etl 0.07 0.18 0.12
    truecycle compare old.etl new.etl --json | holds '.metrics.cpu_time_s[1] | .ratio > 1.05 and .change == "within noise"'
    run -1 truecycle compare old.etl new.etl --fail-above 5
    [[ $output == *'cannot be told from noise'* ]]
    run -0 truecycle compare old.etl new.etl --fail-above 50
    [[ $output == *'too noisy to rule out a larger rise'* ]]
}

@test "with one run a side, it cannot be told" {
    compile busy.c busy
    stat_runs old.etl 0.05
    stat_runs new.etl 0.15
    truecycle compare old.etl new.etl --json |
        holds '.metrics.cpu_time_s[1].change == "cannot tell" and finding("single-run") != null'
    run -1 truecycle compare old.etl new.etl --fail-above 5
    [[ $output == *'with one run on a side that cannot be told'* ]]
    run -1 truecycle compare old.etl,old.etl new.etl
}

@test "the gate does not judge runs that failed, are bad or were cut, unless that is allowed" {
    compile busy.c busy
    run -1 truecycle stat -o trace.etl false
    gate_needs command-failed
    record -F 97 sleep 0.01
    gate_needs no-samples,short-processes,outside-counters
    for command in record stat; do
        truecycle $command -o trace.etl --duration 200ms ./busy 0.4
        gate_needs cut-short
    done
    record --keep 300ms ./busy 0.8
    gate_needs window
    "$PWD/busy" 25 3>&- &
    truecycle stat -o trace.etl -p $! --duration 100ms
    gate_needs cut-short
    for command in record stat; do
        run -1 truecycle $command -o trace.etl -p $! -- sh -c 'sleep 0.3; exit 1'
        gate_needs command-failed
    done
    run -1 truecycle compare trace.etl copy.etl --fail-above 5 --allow command-failed --range 0s 0.1s
    [[ $output == *'cannot judge a selection'* ]]
}

@test "--metric chooses what is judged, and a rise in another is pointed out" {
    compile busy.c busy
    truecycle stat -r 5 -o old.etl sh -c './busy 0.05; sleep 0.01'
    truecycle stat -r 5 -o new.etl sh -c './busy 0.05; sleep 0.4'
    run -0 truecycle compare old.etl new.etl --fail-above 20
    [[ $output == *'truecycle: elapsed_s of new.etl is '*' higher'* ]]
    run -3 truecycle compare old.etl new.etl --fail-above 20 --metric cpu_time_s,elapsed_s
    truecycle stat -r 2 -e task-clock -o bare.etl ./busy 0.05
    run -1 truecycle compare bare.etl old.etl --fail-above 20 --metric instructions
    run -2 truecycle compare old.etl new.etl --fail-above 20 --metric speed
    [[ $output == *"no metric 'speed'"*elapsed_s* ]]
}

@test "functions are matched by name across builds, also against a side without counters" {
    compile busy.c old
    compile busy.c new -O1 -no-pie
    for run in 1 2 3; do
        record -e task-clock -o old$run.etl ./old 0.1
        record --backend sim:healthy -o new$run.etl ./new 0.3
    done
    truecycle compare --json old1.etl,old2.etl,old3.etl new1.etl,new2.etl,new3.etl |
        holds '(.functions[0] | .function == "churn" and .self[1].change == "higher"
                and (.self[1].ratio | near(3; 0.4)))
            and .metrics.cpi[0].value == null and .metrics.cpi[1].ratio == null
            and finding("counter-missing") != null'
}

@test "counts of different scope get no ratio, and other meanings and sick counters a warning" {
    need_kernel_access
    compile busy.c busy
    truecycle stat --backend sim:healthy -e cycles:u,ref-cycles -o user.etl ./busy 0.1
    truecycle stat --backend sim:healthy -e cycles:uk,ref-cycles=r13c -o all.etl ./busy 0.1
    record --backend sim:penryn ./busy 0.1
    truecycle compare --json user.etl all.etl trace.etl | holds '
        (.metrics.cycles[1] | .value > 0 and .ratio == null and .change == "not comparable")
        and finding("scope-differs") != null and finding("meaning-differs") != null
        and finding("counter-dead") != null'
}

@test "a failed run is in no mean, and keeps the gate from passing" {
    compile busy.c busy
    stat_runs old.etl 0.05 0.05
    run -1 truecycle stat -r 5 -o new.etl sh -c 'echo >>runs; [ "$(wc -l <runs)" -lt 3 ] && ./busy 0.1'
    report_holds '.runs == 2 and (.metrics.cpu_time_s.value | near(0.1; 0.02))' new.etl
    run -1 truecycle compare old.etl new.etl --fail-above 5
    [[ $output == *command-failed* ]]
}

@test "events that share a role are kept apart" {
    need_root
    truecycle stat --backend sim:healthy -e cycles:k,cycles:u,instructions:u,instructions:k -o both.etl true
    truecycle compare --json both.etl both.etl | holds '.metrics.cpi[0].value > 0
        and .metrics["cycles:k"][1].ratio == 1 and finding("scope-differs") == null'
}
