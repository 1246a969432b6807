#!/usr/bin/env bats
# What the ptrace backend finds. ptrace_unnoticed.bats has what the target sees of it.
# shellcheck disable=SC2016
load helpers

# A run is too short to be sure of 3 points, so up to four are pooled.
first_is_a_quarter() {
    local try
    for try in 1 2 3 4; do
        record --backend ptrace -F 1000 "$@"
        truecycle export --format folded >>pooled.folded
        awk -v try=$try '/;first;/ { first += $NF } /;second;/ { second += $NF }
            END { share = 100 * first / (first + second); print share " % after " try
                  exit share < 22 || share > 28 }' pooled.folded && return
    done
    return "$MISSED_TIME"
}

@test "where a seccomp filter refuses perf_event, ptrace records, and one note says so" {
    cp "$TRUECYCLE_BUILD/truecycle" .
    compile deny_perf.c deny_perf
    compile busy.c busy -static
    container=docker run -7 unprivileged ./deny_perf 1 ./truecycle record sh -c './busy 0.6; exit 7'
    [[ $output == *'by ptrace'* ]]
    share_of_stacks '^busy;_start;.*;main;work;busy' 95
    report_holds '.backend == "ptrace" and (.metrics.cpu_time_s.value | near(0.6; 0.04))
        and ([.rows[].self_share] | add | near(1; 0.0001)) and (row("work").total_s | near(0.6; 0.06))
        and (finding("ptrace-backend") | .severity == "note" and (.message | contains("no counters"))
             and (.remedy | contains("--cap-add")))' --limit 0
}

@test "ptrace never stands in for an event or a target that the user has asked for" {
    compile deny_perf.c deny_perf
    for request in 'record -e cycles' 'stat -e instructions' 'record --faults' 'record -a'; do
        # shellcheck disable=SC2086
        run -125 ./deny_perf 1 truecycle $request touch started
        [[ $output == *'the ptrace backend '*'perf_event_open was refused'* && ! -e started ]]
    done
}

@test "by ptrace, bursts shorter than a period are split within 3 points" {
    compile bursts.c bursts
    first_is_a_quarter ./bursts 1 1.5
}

@test "so they are with more threads than CPUs" {
    (($(nproc) >= 2)) || skip "needs two CPUs"
    compile bursts.c bursts
    first_is_a_quarter ./bursts $((4 * $(nproc) < 64 ? 4 * $(nproc) : 64)) 0.6
}

@test "by ptrace, time in the kernel stands on its caller, under the name of the system call" {
    record --backend ptrace -F 1000 dd if=/dev/urandom of=/dev/null bs=1M count=100 status=none
    share_of_stacks '^dd;.*;__libc_start_main;.*read;.*\[syscall: read\]' 85
}

@test "by ptrace, a stack of 500 KB is whole" {
    compile recursion.c recursion
    record --backend ptrace ./recursion 2000 0.3
    share_of_stacks '^recursion;_start;.*;main;descend;' 95
}

@test "ptrace follows threads, children and exec" {
    compile threads.c threads
    compile lineage.c lineage
    record --backend ptrace sh -c './lineage exec ./threads one 0.2 two 0.4; true'
    report_holds '[.rows[] | select(.thread == "one" or .thread == "two") | .cpu_time_s] | sort
        | length == 2 and (.[0] | near(0.2; 0.03)) and (.[1] | near(0.4; 0.03))' --view threads
    share_of_stacks '^threads;.*;spin' 60
}

# relay_is_sampled COMMAND...: the program ends as it does alone, and its last runner has samples.
relay_is_sampled() {
    compile relay.c relay
    run -7 timeout -s KILL 60 truecycle record -q -F 1000 --backend ptrace -- "$@"
    report_holds 'row("last_runner").total_s > 0.25' --limit 0
    check_holds 'tostring | contains("debugger") | not'
}

# Copying many arguments is the part of an exec in which a tracer can still attach.
@test "a thread that is asked to stop as it enters an exec goes on under its leader's id" {
    relay_is_sampled ./relay pause 60 {1..30000}
}

@test "a thread that changes its id while we attach is let go" {
    relay_is_sampled ./relay pause 400
}

@test "the hold of a leader ends with another thread's exec, also where the program looks the same" {
    relay_is_sampled ./relay read 30 {1..30000}
    relay_is_sampled setarch -R ./relay read 2
}

@test "stat by ptrace does not take a stop for the command's end" {
    compile relay.c relay
    run -7 truecycle stat --backend ptrace ./relay traceme
}

@test "-p works by ptrace, and says why where it may not" {
    compile busy.c busy
    "$PWD/busy" 25 3>&- &
    wait_until awk '{ exit $14 < 3 }' /proc/$!/stat
    if ((EUID != 0)) && grep -qs '[1-9]' /proc/sys/kernel/yama/ptrace_scope; then
        run -1 record --backend ptrace -p $!
        [[ $output == *'kernel.yama.ptrace_scope is'* ]]
        return
    fi
    record --backend ptrace -p $! --duration 400ms
    share_of_stacks '^busy;_start;.*;main;work;busy' 95
    grep -q '^TracerPid:.0$' /proc/$!/status
    ((EUID == 0)) || return 0
    cp "$TRUECYCLE_BUILD/truecycle" .
    run -1 unprivileged ./truecycle record --backend ptrace -o other.etl -p $!
    [[ $output == *"may not trace process $!: it is another user's"* ]]
}

@test "by ptrace, waits have their kinds and stacks, also those that end with their thread" {
    compile waiter.c waiter
    record --backend ptrace --waits ./waiter
    report_holds 'def waits($kind; $function): any(.rows[]; .kind == $kind and .function == $function and .wait_s > 0.15);
        waits("sleep"; "by_sleeping") and waits("child"; "for_a_child") and waits("pipe or socket"; "on_a_pipe")
        and waits("lock"; "take_bucket") and finding("waits-sampled") != null' --view waits
    # Each of these threads starts as the one before ends.
    report_holds '[.rows[] | select(.kind == "lock") | .addresses][0] == 8' --view locks
}

@test "by ptrace, marks have their stacks, and name a range" {
    compile marker.c marker
    record --backend ptrace ./marker 10
    report_holds '.rows[0] | .text == "load" and (.stack | test("_start;.*;main;load"))' --view marks
    report_holds '(row("load").total_s | near(0.2; 0.04)) and row("solve").total_share // 0 < 0.05' --range load load
}

@test "stat gives time, faults, switches and peak memory with either backend" {
    for backend in perf ptrace; do
        stat_holds '(.metrics.max_rss_bytes.value | . > 64e6 and . < 100e6) and .backend == "'$backend'"
            and .metrics.cpu_time_s.value > 0.005
            and any(.rows[]; .event == "page-faults" and .count > 30)
            and any(.rows[]; .event == "context-switches" and .count > 0)' \
            --backend $backend -- sh -c 'sleep 0.01; dd if=/dev/urandom of=/dev/null bs=64M count=1 status=none'
    done
    stat_holds '.metrics.max_rss_bytes.source | contains("upper bound")' true
}

@test "by ptrace, the totals are not called good if a parent discards its children's accounts" {
    forks='import os, signal, sys, time
signal.signal(signal.SIGCHLD, getattr(signal, sys.argv[1]))
for _ in range(60):
    if os.fork() == 0:
        while time.process_time() < 0.004: pass
        os._exit(0)
    try: os.wait()
    except ChildProcessError: pass'
    stat_holds '.verdict == "degraded" and finding("children-unaccounted") != null' \
        --backend ptrace /usr/bin/python3 -c "$forks" SIG_IGN
    stat_holds '.verdict == "good" and .metrics.cpu_time_s.value > 0.24' \
        --backend ptrace /usr/bin/python3 -c "$forks" SIG_DFL
}
