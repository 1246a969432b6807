#!/usr/bin/env bats
# The kernel's real PMU driver on an emulated Cortex-A57, where an instruction takes 2^shift cycles.
# shellcheck disable=SC2016
load helpers

setup_file() {
    guest --shift 1 <<'END' &
truecycle stat -r 3 -o shift1.etl known_loop 100
truecycle record -o bare.etl libc_tour 0.5
for way in inline system; do truecycle record -o go-$way.etl go_stacks $way; done
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control # until some controller is on, this kernel gives no group perf_event
cp /bin/busy /bin/boxed
for place in "busy system.slice/shop.service" "boxed machine.slice/docker-$(printf %064d 7).scope"; do
    set -- $place
    mkdir -p /sys/fs/cgroup/$2
    sh -c "echo \$\$ >/sys/fs/cgroup/$2/cgroup.procs; exec $1 100" &
done
sleep 0.1
truecycle record -a --every 400ms --duration 800ms -F 199 -o host.etl
truecycle top --cgroup system.slice --duration 600ms --interval 300ms >top.txt
killall busy boxed
END
    guest --cpu cortex-a72 <<'END' &
truecycle stat --json -e cpu_cycles,inst_retired:u,armv8_pmuv3/event=8/u known_loop 200 >unknown-cpu.json
echo 3 >/proc/sys/kernel/perf_event_paranoid
run_as 65534 truecycle record -o ptrace.etl sh -c 'busy 0.5; observant reads 0.3'
run_as 65534 truecycle record -o ptrace-go.etl go_stacks inline
for check in timeouts answers sends reads signals debuggers; do
    run_as 65534 truecycle record -q -F 2000 -o $check.etl observant $check 0.2 >>observed.txt
done
END
    guest <<'END'
truecycle stat -r 3 -o shift0.etl known_loop 100
truecycle stat --json -e instructions:u,INST_RETIRED:u known_loop 400 >loop.json
truecycle stat --json -e "$(seq 12 | sed 's/.*/instructions:u/' | xargs | tr ' ' ,)" known_loop 800 >twelve.json
truecycle stat -e '{r8,r8,r8,r8,r8,r8,r8}' true 2>group.txt
truecycle record -e cycles:period=1000003 -o plain.etl three_to_one
truecycle record -e cycles:period=1000003 -o signed.etl three_to_one_signed
truecycle record -o odd.etl odd_frames
truecycle record -o cpi.etl three_to_one
truecycle top three_to_one >top-cpi.txt
rival 0.5 1.1 & truecycle record -o rival.etl busy 1.5; wait
truecycle record -e cycles,ref-cycles=r300 -o dead.etl known_loop 200
truecycle doctor --json >doctor.json
truecycle list --json >list.json
mkdir /sys/fs/cgroup/slow
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
echo 20000 100000 >/sys/fs/cgroup/slow/cpu.max
sh -c 'echo $$ >/sys/fs/cgroup/slow/cgroup.procs; truecycle stat --json busy 0.1' >quota.json
mkdir /sys/fs/cgroup/inside
sh -c 'echo $$ >/sys/fs/cgroup/inside/cgroup.procs; exec busy 100' &
cp /bin/busy /bin/outsider
outsider 100 &
sleep 0.1
truecycle record -a --duration 600ms -o system.etl
for run in 1 2 3 4; do truecycle record -a --duration 300ms -o system$run.etl; done
truecycle record --cgroup inside --duration 600ms -o cgroup.etl
truecycle stat --json --cgroup /sys/fs/cgroup/inside --duration 300ms >cgroup.json
truecycle record -a --delay 200ms --duration 300ms -o system-delayed.etl
killall busy outsider
truecycle record --delay 300ms -o delayed.etl known_loop 600
# The recorder's helper is busy with the kernel's names for the first half second.
truecycle record -a -o idle.etl -- sh -c 'sleep 1; known_loop 200'
truecycle stat --json -a -- sh -c 'sleep 0.5; known_loop 200' >system.json
mount -t tracefs tracefs /sys/kernel/tracing
deadlock >/dev/null &
sleep 0.3
truecycle record -a --waits -o waits.etl -- two_locks 100 25 >waited.json
killall deadlock
echo 2 >/proc/sys/kernel/perf_event_paranoid
run_as 65534 truecycle record -a --duration 1s 2>refused.txt
echo 1000 >/proc/sys/kernel/perf_event_max_sample_rate
truecycle record -F 4999 -e cycles:period=100003 --no-stacks -o throttled.etl known_loop 300
END
    wait
    # Only this model signs return addresses; on the others those instructions do nothing.
    guest --cpu max,pauth-impdef=on <<'END'
truecycle record -e cycles:period=1000003 -o really-signed.etl three_to_one_signed
END
}

splits_three_to_one() {
    report_holds '(row("three").total_share | near(0.75; 0.03)) and (row("one").total_share | near(0.25; 0.03))
        and row("_start").total_share > 0.99 and .sources[1].samples > 500' "$1" --source cycles
    check_holds '.complete_stacks > 0.99' "$1"
}

@test "stat counts a loop of known length within 0.1 %" {
    holds '(.rows | length) == 2 and all(.rows[]; (.count | near(400e6; 400e3)) and (.scaled | not))' <loop.json
}

@test "twelve multiplexed events scale within 2 %, and are marked" {
    holds '(.rows | length) == 12 and finding("multiplexed") != null and .verdict == "good"
        and all(.rows[]; (.count | near(800e6; 16e6)) and .scaled and .running_share < 0.6)' <twelve.json
}

@test "a group that cannot fit is refused, not left to count nothing" {
    grep -q 'needs 7 general counters at once, and this CPU has 6' group.txt
}

@test "a CPU that libpfm4 does not know is served from sysfs" {
    holds '.metrics.cycles.value > 200e6 and all(.rows[1:][]; .count | near(200e6; 200e3))' <unknown-cpu.json
}

@test "sampling on cycles splits a 3:1 workload, with whole stacks" {
    splits_three_to_one plain.etl
}

@test "so it does with branch protection, also where addresses are really signed" {
    splits_three_to_one signed.etl
    splits_three_to_one really-signed.etl
}

@test "signal frames and realigned frames are unwound" {
    cp odd.etl trace.etl
    share_of_stacks ';_start;.*;main;interrupted;.*;handler;leaf' 30 36
    share_of_stacks ';_start;.*;main;realigned;leaf' 30 36
}

@test "a function gets its CPI, but not from samples that QEMU delivers at the next system call" {
    report_holds '(.metrics.cpi.value | near(1; 0.001)) and (row("churn").cpi | near(1; 0.05))' cpi.etl
    report_holds '(.metrics.cpi.value | near(1; 0.001)) and all(.rows[]; .cpi == null)
        and (finding("counter-samples-off").message | contains("arrive late"))' odd.etl
}

@test "a pinned, exclusive rival gives pmu-starved with its interval, and CPU time stays right" {
    report_holds '(finding("pmu-starved") | (.from_s | near(0.5; 0.05)) and (.until_s | near(1.1; 0.05)))
        and (.metrics.cpu_time_s.value | near(1.5; 0.015)) and (.samples | near(1495; 15))' rival.etl
}

@test "a counter that the real kernel runs at zero is dead" {
    report_holds 'finding("counter-dead").severity == "degraded" and .simulated == false
        and .metrics.frequency_ratio.value == null and .metrics.cycles.value > 200e6
        and (.metrics.cpu_time_s.value | near(0.2; 0.01))' dead.etl
}

@test "a slower CPU compares as the same instructions at twice the CPI" {
    truecycle compare --json shift0.etl shift1.etl | holds '.metrics
        | (.instructions[1].ratio | near(1; 0.01)) and (.cpi[1].ratio | near(2; 0.001))
        and (.frequency_ghz[1].ratio | near(1; 0.001)) and .cpu_time_s[1].change == "higher"'
    run -3 truecycle compare shift0.etl shift1.etl --fail-above 5
}

@test "the doctor and list tell what counts from what does not" {
    holds '.cpu.libpfm4 == "arm_ac57" and .verdict == "good"
        and ([.tests[] | select(.event == "instructions") | .observed | near(300e6; 300e3)]
             == [true, true, true, true])
        and any(.tests[]; .event == "ref-cycles" and .result == "missing")' <doctor.json
    holds '[.rows[] | select(.counts) | .event][:3] == ["timer", "cycles", "instructions"]' <list.json
}

@test "a cgroup's quota is noticed" {
    holds 'finding("cgroup-throttled") != null and (.metrics.cpu_time_s.value | near(0.1; 0.01))' <quota.json
}

@test "throttling is noticed, and a count that it stopped is not reported" {
    report_holds '.metrics.cycles.value == null and (.metrics.cycles.reason | contains("throttled"))
        and row("[throttled]").self_share > 0.5 and finding("time-unexplained") == null
        and (.metrics.cpu_time_s.value | near(0.3; 0.02))' throttled.etl
}

@test "-a records all that runs, with whole stacks" {
    cp system.etl trace.etl
    share_of_stacks '^busy;_start;.*;main;work;busy' 35 55
    share_of_stacks '^outsider;_start;.*;main;work;busy' 35 55
    report_holds '(.metrics.cpu_time_s.value | near(0.6; 0.05)) and .verdict == "good"'
}

@test "the symbol helper's stacks reach their root, wherever its inherited frames fall" {
    for run in '' 1 2 3 4; do
        truecycle export --format folded "system$run.etl"
    done >all.folded
    grep -q ';main;.*;namer_helper_main' all.folded
    # Its first call uses those pages. A sample before that is over cannot have them.
    run -1 grep -P 'untouched stack page.*;namer_helper_main;(?!touch_inherited_stack|[^;]*_\[k\])' all.folded
}

@test "--delay leaves its time out of the counters too, and works with -a" {
    report_holds '(.metrics.instructions.value | . > 200e6 and . < 350e6) and row("main").total_share > 0.95
        and (.metrics.cpu_time_s.value - .metrics.instructions.value / 1e9 | near(0; 0.01)) and .verdict == "good"' delayed.etl
    report_holds '(.metrics.cpu_time_s.value | near(0.3; 0.05)) and finding("delayed") != null' system-delayed.etl
}

@test "-a leaves idle time out, and lasts as long as its command" {
    # An instruction takes 1 ns here. Those of the recorder and its helper count too.
    report_holds '.metrics.elapsed_s.value - .metrics.cpu_time_s.value > 0.1
        and (.metrics.cpu_time_s.value - .metrics.instructions.value / 1e9 | near(0; 0.02))
        and (row("main").self_s | near(0.2; 0.01)) and finding("pmu-starved") == null' idle.etl
    holds '(.metrics.cpu_time_s.value | near(0.2; 0.03)) and .metrics.instructions.value > 200e6
        and finding("multiplexed") == null' <system.json
    grep -q 'need root, since kernel.perf_event_paranoid is 2' refused.txt
}

@test "-a with --waits finds a contended lock, and a deadlock from before" {
    truecycle report --json --view locks waits.etl | holds '($own[0] | .update_index + .search_index) as $waited
        | (.rows[0] | .lock == "index_lock" and (.wait_s | near($waited; $waited / 5))
            and (.waiters[0].stack | contains(";worker;update_index;")) and (.wakers[0].stack | contains(";release;")))
        and ([.rows[] | select(.kind == "lock" and .still_blocked > 0) | .lock] | sort) == ["accounts", "ledger"]' \
        --slurpfile own waited.json
}

@test "--cgroup records that group alone" {
    report_holds '[.rows[].process] == ["busy"] and (.rows[0].cpu_time_s | near(0.28; 0.05))' \
        cgroup.etl --view processes
    report_holds 'row("main").total_share > 0.95' cgroup.etl
    holds '(.metrics.cpu_time_s.value | near(0.15; 0.02)) and (.metrics.cpi.value | near(1; 0.01))' <cgroup.json
}

@test "windows of a whole machine are sent by service and container, with cycles and instructions" {
    report_holds '(.metrics.cpu_time_s.value | near(0.8; 0.08)) and (.metrics.cpi.value | near(2; 0.05))' host.1.etl host.2.etl
    /usr/bin/python3 "$BATS_TEST_DIRNAME/../cli/otlp_server.py" 200 >port 3>&- &
    wait_until test -s port
    echo 0 >.host.etl.sent
    no_proxy=127.0.0.1 truecycle record --every 10s --push "http://127.0.0.1:$(<port)" -o host.etl true
    kill $!
    head -n 1 requests.jsonl | holds '
        ([.profiles[] | select(.resource["service.name"] == "shop" and .resource["container.id"] == null).type]
            | contains(["cpu", "cycles", "instructions"]))
        and any(.profiles[]; .resource["service.name"] == "boxed" and .resource["container.id"] == "0" * 63 + "7")
        and all(.profiles[]; .resource["host.arch"] == "arm64")'
}

@test "top shows a cgroup alone, and each function's CPI" {
    grep -qE ' churn +busy$' top.txt
    run -1 grep boxed top.txt
    grep -qE ' (0\.9[5-9]|1\.0[0-5])[0-9]* +churn ' top-cpi.txt
}

@test "code without unwind tables has whole stacks" {
    cp bare.etl trace.etl
    check_holds '.complete_stacks > 0.98'
    share_of_stacks ';keep_touring;tour[; ]' 90
}

@test "a stripped Go program has its names, and no false caller where it changes stacks" {
    cp go-inline.etl trace.etl
    share_of_stacks '^go_stacks;runtime.goexit;runtime.main;main.main;main.compute' 90
    cp go-system.etl trace.etl
    share_of_stacks '^go_stacks;.truncated: called from another stack.;runtime.systemstack;runtime.callers.func1' 70
    share_of_stacks 'runtime.systemstack;runtime.systemstack' 0 0
}

@test "with Debian's default setting, ptrace gives whole stacks and system calls, also of Go" {
    report_holds '.backend == "ptrace" and (row("work").total_s | near(0.5; 0.1))
        and row("[syscall: getrandom]").samples + row("[syscall: read]").samples > 5' ptrace.etl --limit 0
    check_holds '.complete_stacks > 0.97' ptrace.etl
    report_holds '.backend == "ptrace" and row("main.compute").total_share > 0.5' ptrace-go.etl
}

@test "its stops go unnoticed on arm64 too, or are told where the kernel hides an argument" {
    cat observed.txt
    (($(grep -cE '^(answers|sends|signals|debuggers): 0 of [1-9]' observed.txt) == 4))
    for check in timeouts reads; do
        grep -q "^$check: 0 of [1-9]" observed.txt || check_holds 'finding("calls-cut") != null' $check.etl
    done
    for check in answers sends signals; do
        check_holds '.samples > 10' $check.etl
    done
}

@test "arm64's instructions have their loop, and a column for the cycles" {
    report_holds '([.rows[] | select(.loop_depth > 0) | .cycles_share] | add > 0.95)
        and any(.rows[]; .ends_loop and (.instruction | test("^(b\\.|cbnz)")))' \
        plain.etl --view instructions --function leaf
}
