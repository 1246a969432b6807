#!/usr/bin/env bats
# Guests with 16 and 64 CPUs. Only the first has a PMU and a clock that counts instructions.
# shellcheck disable=SC2016
load helpers

# Prints a recorder's events and the cost of a thread, once many threads have been started.
# An ordinary user may lock 644 KB a CPU, as with the usual 8 MB on 64 CPUs.
threads_and_rings() {
    cat <<'END'
job='spawner 400 >/dev/null; ls -l /proc/$PPID/fd | grep -c perf_event; spawner 40; known_loop 40'
truecycle record -q -o spawned.etl sh -c "known_loop 60; $job" >/dev/null
truecycle record -q --fixed-rate -o /dev/null sh -c "$job" >fixed.txt
perf record -q --no-bpf-event -F 997 -o /dev/null sh -c "$job" >perfs.txt
echo 2 >/proc/sys/kernel/perf_event_paranoid
ulimit -l $((128 * $(grep -c ^processor /proc/cpuinfo)))
run_as 65534 taskset fffe truecycle record -o user.etl taskset 1 busy 15 2>user.txt
END
}

setup_file() {
    { cat <<'END' && threads_and_rings; } | guest_in skylake --cpus 16
taskset -p 1 $$ >/dev/null
truecycle record -q --fixed-rate -o wander.etl taskset ffff wanderer 4 3000
END
    { cat <<'END' && threads_and_rings; } | guest --arch amd64 --cpus 64
ulimit -n 100000
idlers 200 &
sleep 2
truecycle record -q -p $! -o attached.etl -- sh -c 'ls /proc/$PPID/fd | wc -l' >descriptors.txt
kill $!
END
}

@test "on 16 CPUs, migration is not called unexplained, for the timer or the counters" {
    report_holds 'finding("partial-periods").share > 0.05 and finding("counter-samples-off") == null' skylake/wander.etl
}

@test "at the same rate, a program that starts many threads pays no more for each than under perf" {
    jq -s . skylake/fixed.txt | holds '.[1] < 1.05 * $perfs[1]' --slurpfile perfs skylake/perfs.txt
}

@test "when their samples are given up for that, the counters' totals and the names go on" {
    report_holds 'finding("detail-dropped") != null and finding("multiplexed") == null
        and (.metrics.cpi.value | near(3; 0.01)) and .metrics.instructions.value > 100e6' skylake/spawned.etl
    report_holds 'row("main").self_s > 0.18' skylake/spawned.etl --process known_loop
}

@test "such a program's threads then inherit one event for each CPU, as under perf" {
    # The totals and the anchor are single events, which the division leaves out.
    local rings=32
    ((($(head -n 1 skylake/fixed.txt) - rings) / 16 == $(head -n 1 skylake/perfs.txt) / 16))
}

@test "on 64 CPUs, attaching to 200 threads takes three descriptors for each thread and CPU" {
    (($(<descriptors.txt) < 201 * 64 * 3 + 1000))
    report_holds '(.rows | length) > 200' attached.etl --view threads --limit 0
}

# A few samples can be lost while the recorder starts, so only a long run shows the rate.
@test "an ordinary user gets no warning about rings, and loses under 0.1 % of the samples" {
    run -1 grep locked user.txt skylake/user.txt
    check_holds '.samples > 100 and finding("rings-shrunk") == null' user.etl
    check_holds '.samples > 10000 and .lost <= .samples / 1000 and finding("rings-shrunk") == null' skylake/user.etl
}
