#!/usr/bin/env bats
# Attaching to running processes. Cgroups and the whole system are tested in the guests.
# shellcheck disable=SC2016
load helpers

is_running() {
    [[ $(awk '{ print $3 }' "/proc/$1/stat") == [RS] ]]
}

# Starts a program, and sets `pid` once it is past its loading.
start() {
    "$@" 3>&- >started &
    pid=$!
    wait_until awk '{ exit $14 < 3 }' /proc/$pid/stat
}

@test "-p finds existing mappings and threads, and leaves the processes running" {
    compile threads.c threads
    compile busy.c busy
    start "$PWD/threads" worker 25
    first=$pid
    start "$PWD/busy" 25
    record -p "$first,$pid" --duration 600ms
    is_running "$first" && is_running "$pid"

    check_holds '.complete_stacks >= 0.995 and finding("processes-outlived") == null'
    share_of_stacks '^busy;_start;.*;main;work;busy' 20 80
    share_of_stacks '^threads;.*;worker;spin' 20 80
    report_holds '[.rows[].thread] | sort == ["busy", "threads", "worker"]' --view threads
    report_holds 'all(.rows[]; .start_s == null and .end_s == null and .executable != null
        and (.command_line | endswith(" 25")))' --view processes
}

@test "a thousand threads, with others being created, are neither missed nor doubled" {
    (($(ulimit -Hn) > 1200 * (6 * $(nproc --all) + 2))) || skip "needs a higher limit on descriptors"
    compile crowd.c crowd
    start "$PWD/crowd" 1000
    wait_until grep -q ready started
    ulimit -Sn 256
    for _ in 1 2 3; do
        record -p "$pid" --duration 500ms
        # A doubled thread would have twice the samples, and twice the clock, of its switch times.
        truecycle dump --json | jq '[.[] | select(.type == "Truecycle/ThreadTimes") | .fields
            | [.Tids, .Times] | transpose[]] | group_by(.[0]) | map(.[-1][1]) | add / 1e9' >switched
        report_holds "(.metrics.cpu_time_s.value / $(<switched) | near(1; 0.1))
            and (([.rows[] | select(.samples > 0) | .self_s] | add) / $(<switched) | near(0.9; 0.15)) and finding(\"stacks-broken\") == null
            and row(\"runner\").total_s > 0 and row(\"steady\").total_s > 0" --limit 0
        # How far the relay gets is up to the scheduler, but it must be there from start to end.
        report_holds '(.rows | length) > 1002 and (.rows | unique_by(.tid) | length) == (.rows | length)
            and any(.rows[]; .start_s != null and .end_s == null)' --view threads
    done
}

@test "a thread that is created while its creator's events are being opened is counted once" {
    compile crowd.c crowd
    compile slow_open.c slow_open.so -shared -fPIC
    start "$PWD/crowd" 0
    for _ in {1..10}; do
        # The kernel's own account of the process, from inside the time that is counted.
        ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 LD_PRELOAD=$PWD/slow_open.so truecycle stat --json -p "$pid" -- \
            sh -c 'cat /proc/$0/stat; sleep 0.3; cat /proc/$0/stat' "$pid" 2>account >stat.json
        holds '.metrics.cpu_time_s.value / $charged | near(1; 0.15)' <stat.json \
            --argjson charged "$(awk '{ ticks = $14 + $15 - ticks } END { print ticks / 100 }' account)"
    done
}

@test "too few descriptors for the threads are explained" {
    compile crowd.c crowd
    start "$PWD/crowd" 200
    run -1 prlimit --nofile=100 truecycle record -p "$pid" --duration 1s
    [[ $output == *'out of file descriptors'*'the limit is 100'* ]]
    is_running "$pid"
}

@test "a recording of running processes ends with them, with a command, or at Ctrl-C" {
    compile busy.c busy
    start "$PWD/busy" 1
    record -p "$pid"
    report_holds '.rows[0].end_s != null and finding("unfinished") == null' --view processes

    start "$PWD/busy" 25
    run -4 record -p "$pid" -- sh -c 'sleep 0.3; exit 4'
    report_holds '[.rows[].process] == ["busy"]' --view processes
    run -0 on_terminal 80 'samples, ' $'\003' -- truecycle record -p "$pid"
    report_holds 'finding("unfinished") == null and .samples > 0'
    is_running "$pid"
}

@test "--duration ends the recording, and lets the command finish" {
    compile busy.c busy
    run -6 record --duration 200ms sh -c './busy 1; exit 6'
    report_holds '.metrics.cpu_time_s.value < 0.6 and .samples > 0 and finding("processes-outlived") == null'
}

@test "stat takes the same targets" {
    compile busy.c busy
    start "$PWD/busy" 25
    truecycle stat --json -p "$pid" --duration 300ms --backend sim:healthy |
        holds '.metrics | .cpu_time_s.value > 0.05 and .cpu_time_s.value <= .elapsed_s.value * 1.05
            and (.cpi.value | near(0.562; 0.01))'
}

@test "a wrong target is named" {
    run -1 record -p 99999999
    [[ $output == *'no running process 99999999' ]]
    run -1 record --cgroup /tmp
    [[ $output == *'/tmp is not a cgroup' ]]
    run -2 record -p 99999999 --cgroup /tmp
}

@test "another user's process needs sudo" {
    need_root
    need_paranoid_2
    compile busy.c busy
    start "$PWD/busy" 25
    run -1 unprivileged ./truecycle record -p "$pid"
    [[ $output == *"may not profile process $pid"*'Use sudo.' ]]
}

@test "a program that was deleted or replaced before the recording keeps its names" {
    compile busy.c busy -DBUSY=original
    start "$PWD/busy" 25
    rm busy
    compile busy.c busy -DBUSY=replacement
    record -p "$pid" --duration 300ms
    share_of_stacks '^busy;_start;.*;main;work;original' 95
}

@test "a program run from a memfd is named" {
    compile busy.c busy
    record /usr/bin/python3 -c 'import os
fd = os.memfd_create("hidden")
os.write(fd, open("busy", "rb").read())
os.execve(fd, ["busy", "0.6"], {})'
    share_of_stacks ';_start;.*;main;work;busy' 85
}

@test "a process in its own mount and pid namespaces is named from its own files" {
    need_mount_namespace
    need_x86
    compile busy.c busy
    compile jit.c jit
    objcopy --only-keep-debug busy busy.debug
    objcopy --strip-all --add-gnu-debuglink=busy.debug busy
    record unshare --mount --pid --fork sh -c 'mount -t tmpfs private /mnt; mv busy busy.debug jit /mnt
        cd /; mount -t tmpfs private /tmp; /mnt/busy; /mnt/jit map'
    share_of_stacks '^busy;_start;.*;main;work;busy;spin_\[i\]' 25 40
    share_of_stacks '^jit;_start;.*;run;\[one of: first \| second\]' 55 70
}

@test "-p names a process whose first thread has ended" {
    compile leaderless.c leaderless
    start "$PWD/leaderless"
    record -p "$pid" --duration 300ms
    share_of_stacks ';survivor;' 95
    check_holds '.complete_stacks >= 0.995'
}
