#!/usr/bin/env bats
# Emulated x86 models, which have no PMU: what is identified, and what each paranoid level allows.
load helpers

setup_file() {
    for cpu in Nehalem Skylake-Client; do
        guest --arch amd64 --cpu $cpu <<<"truecycle doctor --json >$cpu.json; true" &
    done
    wait
    guest --arch amd64 --cpu Penryn <<'END'
truecycle doctor --json >Penryn.json
for level in 1 2 3; do
    echo $level >/proc/sys/kernel/perf_event_paranoid
    run_as 65534 truecycle record --backend perf -o level$level.etl dd if=/dev/zero of=/dev/null count=300000 2>level$level.txt
    echo "status $?" >>level$level.txt
done
run_as 65534 truecycle record -q -F 200 -o fallback.etl busy 2
run_as 65534 truecycle stat --json busy 0.3 >fallback.json
truecycle record --user nobody -o root.etl busy 0.5
truecycle record -o forker.etl taskset 1 forker
ip link set lo up
echo 2 >/sys/class/net/lo/queues/rx-0/rps_cpus
taskset 1 truecycle record -a -o interrupts.etl -- ping -q -A -c 1000 -s 60000 127.0.0.1 >/dev/null
END
}

@test "Penryn and two later models are identified" {
    holds '.cpu | .generation == "penryn" and .family == 6 and .model == 23 and .libpfm4 == "core"' <Penryn.json
    holds '.cpu | .generation == "nehalem" and .libpfm4 == "nhm"' <Nehalem.json
    holds '.cpu | .generation == "skylake" and .libpfm4 == "skl"' <Skylake-Client.json
    holds '.pmus == [] and .hypervisor != null and finding("counter-missing") != null' <Penryn.json
}

@test "paranoid 1 gives an unprivileged user the kernel too" {
    report_holds '.user_space_only == false and any(.rows[]; .module == "[kernel]" and .samples > 0)' \
        level1.etl --view modules
}

@test "paranoid 2 gives user space, and the kernel's time as a row" {
    report_holds '.user_space_only and row("[kernel: not sampled]").self_share > 0.1
        and all(.rows[]; .module != "[kernel]")' level2.etl
}

@test "paranoid 3 refuses and names the remedy, and root can still record another user's command" {
    [[ $(<level3.txt) == *'perf_event_paranoid is 3'*'sudo sysctl kernel.perf_event_paranoid=2'*'status 125' ]]
    [[ ! -e level3.etl ]]
    # The emulated timer skips as many periods as the host is slow, so no share is fixed here.
    report_holds '.user_space_only == false and (.rows | max_by(.samples).function) == "churn"
        and row("main").total_s >= row("churn").self_s' root.etl
}

@test "with Debian's default setting, an ordinary user records and counts by ptrace" {
    report_holds '.backend == "ptrace" and row("main").total_share > 0.8
        and (finding("ptrace-backend").remedy | contains("sudo sysctl kernel.perf_event_paranoid=2"))' fallback.etl
    holds '.backend == "ptrace" and .metrics.cpu_time_s.value >= 0.3' <fallback.json
}

@test "on this older kernel too, a command that keeps forking keeps its samples" {
    report_holds 'row("between_forks").total_share / row("steady").total_share > 0.6' forker.etl
}

@test "-a samples the work that an idle CPU does for interrupts, and not its idling" {
    truecycle export --format folded interrupts.etl | grep -F ';do_idle_[k]' >idle.folded
    (($(awk '/net_rx_action/ { sum += $NF } END { print sum + 0 }' idle.folded) > 10))
    run -1 grep -v softirq idle.folded
}
