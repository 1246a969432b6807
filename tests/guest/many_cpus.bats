#!/usr/bin/env bats
# Guests with 16 and 64 CPUs. Their times are far from real ones, so these tests count.
# shellcheck disable=SC2016
load helpers

setup_file() {
    guest --cpu skylake --cpus 16 <<'END' &
taskset -p 1 $$ >/dev/null
truecycle record -q --fixed-rate -o wander.etl taskset ffff wanderer 6 3000
truecycle record -q -o counted.etl sh -c 'known_loop 60; spawner 400; known_loop 40' >/dev/null
END
    guest --arch amd64 --cpus 64 <<'END'
inherited() { # by each new thread of a command, after it has started many
    "$@" sh -c 'spawner 600 >/dev/null; ls -l /proc/$PPID/fd | grep -c perf_event; spawner 100 >&2; busy 0.2'
}
inherited truecycle record -q -o spawned.etl >ours.txt 2>/dev/null
inherited perf record -q -o /dev/null >perfs.txt 2>/dev/null
ulimit -n 100000
idlers 200 &
sleep 2
truecycle record -q -p $! -o attached.etl -- sh -c 'ls /proc/$PPID/fd | wc -l' >descriptors.txt
kill $!
echo 2 >/proc/sys/kernel/perf_event_paranoid
ulimit -l 8192
run_as 65534 truecycle record -o user.etl taskset 2 busy 3 2>user.txt
END
    wait $!
}

@test "on 16 CPUs, migration is not called unexplained, for the timer or the counters" {
    report_holds 'finding("partial-periods").share > 0.05 and finding("counter-samples-off") == null' wander.etl
}

@test "when their samples are given up, the counters' totals go on" {
    report_holds 'finding("detail-dropped") != null and finding("pmu-starved") == null
        and (.metrics.cpi.value | near(3; 0.01)) and .metrics.instructions.value > 100e6' counted.etl
    report_holds '[.rows[] | select(.process == "known_loop")] | length == 2' counted.etl --view processes
}

@test "on 64 CPUs, a program that starts many threads ends up with as few events as under perf" {
    local rings=128 task_clock=1 # which no thread inherits, and one for all CPUs
    (($(<ours.txt) - rings - task_clock <= $(<perfs.txt)))
    report_holds 'finding("detail-dropped") != null and row("main").total_s > 0.1' spawned.etl --process busy
}

@test "there, attaching to 200 threads takes three descriptors for each thread and CPU" {
    (($(<descriptors.txt) < 201 * 64 * 3 + 1000))
    report_holds '(.rows | length) > 200' attached.etl --view threads --limit 0
}

@test "there, an ordinary user gets no warning and loses no samples" {
    run -1 grep locked user.txt
    check_holds '.samples > 500 and .lost <= .samples / 1000 and finding("rings-shrunk") == null' user.etl
}
