#!/usr/bin/env bats
# The download in a QEMU guest, on the kernel of Debian 11. The guest runs first, and the tests then
# read its files.
load helpers

# An emulated CPU is slow, and misses ticks whenever the host is busy.
EMULATED=(--allow 'time-unexplained,samples-lost,slowdown')

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    need_x86
    fresh_debian bullseye
    inside apt-get update -qq
    kernel=$(inside apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2 }')
    inside apt-get download -qq -oAPT::Sandbox::User=root "$kernel"
    dpkg-deb --fsys-tarfile linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >kernel
    rm -r "$ROOT"

    only_busybox
    copy_static_program
    mkdir "$ROOT"/{proc,sys,dev}
    cp "$BATS_TEST_DIRNAME/../guest/init.sh" "$ROOT/init"
    for name in three_to_one busy forker two_locks run_as; do
        compile $name.c "$ROOT/bin/$name" -static
    done
    (cd "$ROOT" && find . | cpio --quiet -o -H newc) >root.cpio

    "$BATS_TEST_DIRNAME/../guest/boot.sh" "$TRUECYCLE_BUILD" --arch amd64 --system . --files out -- sh -ec "$(
        cat <<'JOB'
uname -r >release
truecycle record --backend perf -F 250 -o command.etl sh -c 'for i in $(seq 12); do three_to_one; done'
truecycle report --json command.etl >report.json
truecycle record --backend perf -o forker.etl forker
truecycle record --backend perf --waits -o locks.etl two_locks 200 200
truecycle stat --backend perf --json busy 0.5 >stat.json
truecycle doctor --json >doctor.json
busy 600 &
truecycle record --backend perf -p $! --duration 1s -o attached.etl
truecycle record --backend perf -a --duration 1s -o all.etl
kill $!
echo 2 >/proc/sys/kernel/perf_event_paranoid
run_as 65534 truecycle record --backend perf -o user.etl three_to_one
echo 3 >/proc/sys/kernel/perf_event_paranoid
run_as 65534 truecycle record --backend ptrace -o ptrace.etl sh -c 'for i in $(seq 12); do three_to_one; done'
run_as 65534 truecycle record -o refused.etl busy 1
JOB
    )"
}

use_trace() {
    cp "$BATS_FILE_TMPDIR/out/$1.etl" trace.etl
}

@test "Linux 5.10: the static program records and reports" {
    [[ $(<"$BATS_FILE_TMPDIR/out/release") == 5.10.* ]]
    holds '.rows[0].function == "churn"' <"$BATS_FILE_TMPDIR/out/report.json"
    use_trace command
    finds_three_to_one "${EMULATED[@]}"
}

@test "Linux 5.10: an ordinary user records user space" {
    use_trace user
    report_holds '.user_space_only'
    share_of_stacks ';main;(three|one);leaf;churn_\[i\]' 90
}

@test "Linux 5.10: an ordinary user records a shell and its children by ptrace" {
    use_trace ptrace
    report_holds '.backend == "ptrace"'
    finds_three_to_one "${EMULATED[@]}"
}

@test "Linux 5.10: ptrace takes over where Debian's setting refuses perf_event" {
    use_trace refused
    report_holds '.backend == "ptrace"'
    share_of_stacks ';main;work;busy' 80
}

@test "Linux 5.10: -p and -a find a running program" {
    use_trace attached
    share_of_stacks ';main;work;busy' 90
    use_trace all
    share_of_stacks '^busy;.*;main;work;busy' 20 # the recorder has the other CPU
}

@test "Linux 5.10: a command that keeps forking keeps its samples" {
    use_trace forker
    report_holds 'row("between_forks").total_share / row("steady").total_share > 0.6'
}

@test "Linux 5.10: --waits names the locks" {
    use_trace locks
    report_holds '[.rows[].lock] | contains(["index_lock", "journal_lock"])' --view locks
}

@test "Linux 5.10: stat gives the CPU time, and doctor finds no PMU" {
    holds '.metrics.cpu_time_s.value | near(0.5; 0.15)' <"$BATS_FILE_TMPDIR/out/stat.json"
    holds '.pmus == [] and finding("counter-missing") != null' <"$BATS_FILE_TMPDIR/out/doctor.json"
}
