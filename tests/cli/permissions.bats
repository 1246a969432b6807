#!/usr/bin/env bats
# Recording without privilege, and being refused.
# shellcheck disable=SC2016
load helpers

@test "an unprivileged user gets whole stacks, marked as user space only" {
    need_paranoid_2
    compile busy.c busy
    unprivileged ./truecycle record -q ./busy
    share_of_stacks '^busy;_start;.*;main;work;busy' 98
    report_holds '.user_space_only and finding("user-space-only").severity == "note"'
}

@test "kernel time that may not be sampled gets a row of its own" {
    need_paranoid_2
    unprivileged ./truecycle record -q dd if=/dev/urandom of=/dev/null bs=1M count=150 status=none
    report_holds '.rows[0] | .function == "[kernel: not sampled]" and .self_share > 0.8'
    check_holds 'finding("user-space-only") | .severity == "degraded" and .share > 0.8'
}

@test "the rings shrink to the locked-memory limit, and it is said" {
    need_paranoid_2
    compile busy.c busy
    ulimit -l 16
    run -0 unprivileged ./truecycle record ./busy
    [[ $output == *'locked-memory limit shrank the rings to 256 KB'* ]]
    report_holds 'row("busy").samples != null and finding("rings-shrunk") != null'
}

@test "Debian's and Ubuntu's settings are named with the command that mends them" {
    need_mount_namespace
    cp "$TRUECYCLE_BUILD/truecycle" .
    compile deny_perf.c deny_perf
    for level in 3 4; do
        echo $level >paranoid
        run -125 unshare -m sh -c 'mount --bind paranoid /proc/sys/kernel/perf_event_paranoid &&
            setpriv --reuid 65534 ./deny_perf 13 ./truecycle record --backend perf touch started'
        [[ $output == *"kernel.perf_event_paranoid is $level"* ]]
        [[ $output == *'sudo sysctl kernel.perf_event_paranoid=2'* ]]
        [[ ! -e started && ! -e trace.etl ]]
    done
}

@test "a container's refusal names the docker flags and the way from the host" {
    compile deny_perf.c deny_perf
    container=docker run -125 ./deny_perf 1 truecycle record --backend perf true
    [[ $output == *'docker run --cap-add '*'sudo truecycle record -p '* && $output != *seccomp=* ]]
}

@test "under sudo the trace is the invoking user's, and --user runs the command as another" {
    need_root
    compile busy.c busy
    SUDO_UID=4321 SUDO_GID=4322 record --user nobody sh -c 'echo "$(id -u) $USER"; ./busy' >identity
    [[ $(<identity) == "$(id -u nobody) nobody" ]]
    [[ $(stat -c '%u:%g %a' trace.etl) == '4321:4322 600' ]]
    report_holds 'row("busy").total_share > 0.9 and .user_space_only == false'
}

@test "--user says when it cannot work" {
    cp "$TRUECYCLE_BUILD/truecycle" .
    run -125 record --user no-such-user true
    [[ $output == *"there is no user 'no-such-user'" ]]
    run -125 unprivileged ./truecycle record --user root true
    [[ $output == *'only root can'* ]]
}
