#!/usr/bin/env bats
# The recorded command runs as it would without us, and its trace lands safely.
# shellcheck disable=SC2016,SC2154
load helpers

@test "the command keeps its streams, its options and its exit status" {
    run -42 --separate-stderr truecycle record sh -c 'cat; echo "$0" >&2; exit 42' --help <<<typed
    [[ $output == typed ]]
    [[ $stderr == $'--help\ntruecycle: wrote trace.etl ('*')' ]]
}

@test "the command keeps its descriptors, limits and signal dispositions" {
    probe='ls /proc/self/fd; ulimit -n; grep "^Sig[BI]" /proc/self/status'
    ulimit -Sn 300
    trap '' USR2
    [[ $(record sh -c "$probe") == "$(sh -c "$probe")" ]]
}

@test "with standard error closed, no message ends up in the trace" {
    truecycle record sh -c '! [ -e /proc/self/fd/2 ]' 2>&-
    check_holds 'finding("damaged") == null and finding("unfinished") == null'
}

@test "a command killed by a signal gives 128 plus its number" {
    run -139 record sh -c 'kill -SEGV $$'
    [[ $output == *'killed by SIGSEGV'* ]]
    truecycle report | grep '^Status   139'
    report_holds '.rows[0].exit_status == 139' --view processes
}

@test "a command that cannot run gives 127 or 126, and leaves earlier traces alone" {
    record true
    record true
    cat trace.etl* >before
    run -127 record no-such-program
    [[ $output == "truecycle: cannot run 'no-such-program': command not found" ]]
    run -126 record ./trace.etl
    cat trace.etl* | cmp - before
}

@test "a trace that cannot be created stops us before the command starts" {
    mkfifo pipe
    for place in missing/trace.etl . /dev/full pipe; do
        run -125 record -o $place touch started
        [[ $output == "truecycle: cannot write '$place': "* && ! -e started ]]
    done
}

@test "the trace is private, and the one before is kept" {
    umask 0
    record true
    cp trace.etl first
    record true
    [[ $(stat -c %a trace.etl) == 600 ]]
    cmp first trace.etl.old
}

@test "Ctrl-C ends the command and leaves a whole trace; the terminal gets a status line" {
    compile busy.c busy
    run -130 on_terminal 80 'samples, ' $'\003' -- truecycle record ./busy 20
    [[ $output == *'truecycle: recording '*' of CPU time, '* ]]
    [[ $output == *$'\033[r'*'truecycle: wrote trace.etl'*'Next: truecycle report' ]]
    report_holds 'finding("unfinished") == null and row("busy").total_share > 0.9
        and .metrics.cpu_time_s.value < 19'
}

@test "a command that handles Ctrl-C gets it once, keeps its terminal and goes on" {
    run -5 on_terminal 80 ready $'\003' caught $'hello\n' -- truecycle record -q bash -c '
        trap "echo caught" INT; [ -t 0 ] && [ -t 1 ] && echo ready
        until read -r -t 0.1 line; do :; done; echo "got $line"; exit 5'
    [[ $(grep -c caught <<<"$output") == 1 && $output == *'got hello'* ]]
}

@test "a signal sent to the recorder alone reaches the command" {
    compile busy.c busy
    for signal in TERM HUP INT; do
        rm -f trace.etl
        env --default-signal=HUP truecycle record -q "$PWD/busy" 20 3>&- & # nohup would have it ignored
        wait_until test -e trace.etl
        kill -$signal $!
        status=0
        wait $! || status=$?
        ((status > 128))
        report_holds "finding(\"unfinished\") == null and .rows[0].exit_status == $status" \
            --view processes
    done
}

@test "perf's habits are accepted" {
    record -g --call-graph dwarf -c 500000 -ohabit.etl true
    report_holds '.sources[0].period == 500000' -i habit.etl
}

@test "wrong usage is named, with status 2" {
    while IFS='|' read -r arguments complaint; do
        # shellcheck disable=SC2086
        run -2 truecycle $arguments
        [[ $output == *"$complaint"* ]]
    done <<'END'
recrod|there is no command 'recrod'
record|name a command
record -F 0 true|-F takes a whole number from 1 to 100000, not '0'
record --fast true|--fast
record --backend magic true|no backend is called 'magic'
report --view flames|there is no view 'flames'
report --view callers|needs --function
report a.etl b.etl|reads one trace
check --allow everything|no finding has the code 'everything'
export --format svg|--format folded
END
}

@test "a command that was stopped through the recorder is continued through it" {
    compile busy.c busy
    # With job control, so that the recorder has a process group that can be stopped.
    set -m
    truecycle record -q "$PWD/busy" 1 3>&- &
    set +m
    wait_until test -e trace.etl
    kill -TSTP $!
    wait_until pgrep -r T -f "^$PWD/busy"
    wait_until grep -q '^State:.T' /proc/$!/status
    kill -CONT $!
    wait_until report_holds 'finding("unfinished") == null'
}

@test "the recorder has the highest priority only in a crowd, and the command and the helper never" {
    [[ $(nice -n -1 nice 2>/dev/null) == -1 ]] || skip "needs the privilege to raise priority, from 0"
    compile busy.c busy
    # shellcheck disable=SC2016
    run -0 timeout 60 taskset -c "$(one_cpu)" truecycle record -q sh -c 'rank_is() { [ $(ps -o ni= $PPID) = $1 ]; }
        until rank_is -5; do sleep 0.3; done
        for i in $(seq 20); do ./busy 0.05 & done; ./busy 0.01
        ps -o ni= $PPID; nice; ps -o ni= $(pgrep -P $PPID truecycle-names); wait'
    [[ $(xargs <<<"$output") == '-20 0 10' ]]
}

@test "after a loss the recorder runs in real time" {
    chrt -f 1 true || skip "needs the privilege to run in real time"
    compile busy.c busy
    # shellcheck disable=SC2016
    run -0 record -F 10000 taskset -c "$(one_cpu)" sh -c 'kill -STOP $PPID; ./busy 0.2; kill -CONT $PPID; ./busy 0.3; chrt -p $PPID; chrt -p $$'
    [[ $output == *SCHED_FIFO*SCHED_OTHER* ]]
}
