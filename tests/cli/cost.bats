#!/usr/bin/env bats
# Short tasks, what a recording costs, and what a report needs. Speed itself is for the benchmark.
# shellcheck disable=SC2016
load helpers

IN_SAMPLES='([.rows[] | select(.samples > 0) | .self_share] | add)'

@test "3,000 runs of true have most of their time in samples" {
    need_kernel_access
    record sh -c 'for i in $(seq 3000); do /bin/true; done'
    report_holds "$IN_SAMPLES > 0.8" --limit 0
    [[ $(truecycle report) == *'of them at 8850 Hz'* ]]
    truecycle dump | grep 'Format Version=2'
}

@test "--fixed-rate keeps to one period, in the first format, and says what that misses" {
    record --fixed-rate sh -c 'for i in $(seq 300); do /bin/true; done'
    report_holds 'finding("short-processes").share > 0.1'
    run -1 grep 'Format Version=2' <(truecycle dump)
}

@test "the first millisecond of a thread has its true share, also under -p" {
    compile requests.c requests
    record ./requests 300
    report_holds '(row("setup").total_share | near(0.08; 0.02)) and .verdict == "good"' --limit 0
    "$SCRATCH/requests" 100000 &
    record -p $! --duration 3s
    report_holds 'row("setup").total_share | near(0.08; 0.02)' --limit 0
}

@test "a long task is sampled at the usual rate, even one that was born among short ones" {
    compile busy.c busy
    record sh -c 'for i in $(seq 300); do /bin/true; done; ./busy 2; for i in $(seq 20); do /bin/true; done'
    report_holds '.rows[] | select(.process == "busy") | .samples > 1800 and .samples < 4000' --view processes --limit 0
    report_holds '(row("main").total_s | near(2; 0.06))' --process busy
}

@test "threads that move between CPUs leave no time unexplained" {
    (($(nproc) > 1)) || skip "needs two CPUs"
    compile wanderer.c wanderer
    record --fixed-rate taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+[-,][0-9]+' | head -n 1 | tr - ,)" ./wanderer 80 11000
    report_holds '(finding("time-unexplained").share // 0) < 0.02 and (finding("partial-periods").share | near(0.045; 0.02))'
}

@test "a slowdown is estimated and has its cause, and a plain program has none" {
    compile busy.c busy
    record -F 49999 --no-stacks ./busy 0.3
    check_holds 'finding("slowdown") | .share > 0.03 and (.message | contains("taking samples"))'
    record ./busy 0.3
    check_holds 'finding("slowdown") == null'
}

@test "switches in which the timer is handed over are not priced as restarts" {
    record taskset -c "$(one_cpu)" sh -c 'dd if=/dev/zero bs=512 count=150000 status=none | cat >/dev/null'
    check_holds '(finding("slowdown").share // 0) < 0.33'
}

@test "the kernel's work for the recording is one row, under the call that set it off" {
    need_kernel_access
    compile spawner.c spawner
    record ./spawner 20000
    report_holds 'row("[profiling]").samples > 10 and all(.rows[]; .function | test("^(inherit_event|perf_event_alloc)") | not)' --limit 0
    truecycle export --format folded | grep 'clone.*;\[profiling\] '
}

@test "with small rings, a recorder that is held up loses nothing" {
    need_paranoid_2
    compile busy.c busy
    compile slow_writes.c slow_writes.so -shared -fPIC
    (ulimit -l $((64 * $(getconf _NPROCESSORS_CONF))) &&
        unprivileged env LD_PRELOAD="$PWD/slow_writes.so" ASAN_OPTIONS=verify_asan_link_order=0 \
            ./truecycle record ./busy 2.5 2>messages)
    run -1 grep locked messages
    check_holds '.lost < 5 and finding("rings-shrunk") == null'
}

@test "random deep stacks fit into little memory, and a lack of it is explained" {
    ! ldd "$TRUECYCLE_BUILD/truecycle" | grep libasan || skip "ASan cannot run at a limit on memory"
    compile maze.c maze
    record -F 9973 ./maze 2
    (ulimit -v 200000 && report_holds 'row("left").total_share > 0.9')
    run -1 bash -c 'ulimit -v 90000; truecycle report --view tree'
    [[ $output == 'truecycle: out of memory: `ulimit -v` allows 87 MB.'* ]]
}
