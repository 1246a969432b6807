# Shared by the command-line tests. Each test runs in an empty directory that any user may use.
bats_require_minimum_version 1.5.0

set -o pipefail
# shellcheck source=tests/cli/assertions.bash
source "${BASH_SOURCE[0]%/*}/assertions.bash"

WORKLOADS=$(realpath "${BASH_SOURCE[0]%/*}/../workloads")
export WORKLOADS

setup() {
    SCRATCH=$(mktemp -d /tmp/truecycle-test.XXXXXX)
    chmod 777 "$SCRATCH"
    cd "$SCRATCH" || return
    PATH=$TRUECYCLE_BUILD:$PATH
    unset SUDO_UID SUDO_GID DEBUGINFOD_URLS
    TICKS_AT_START=$(machine_ticks)
}

teardown() {
    pkill -KILL -f "^$SCRATCH/" || true
    cd / && rm -rf "$SCRATCH"
    [[ -n ${BATS_TEST_COMPLETED:-} ]] || repeat_if_robbed
}

# Prints the ticks that this machine has wanted to run, and those of them that were stolen.
machine_ticks() {
    awk '{ print $2 + $3 + $4 + $7 + $8 + $9, $9; exit }' /proc/stat
}

# A workload's times are known only while it has its CPU. A test that missed such a time while a
# hypervisor took 2 % or more is measured again, and says so. It must still pass, within three tries.
repeat_if_robbed() {
    local wanted stolen wanted_before stolen_before
    read -r wanted_before stolen_before <<<"$TICKS_AT_START"
    read -r wanted stolen < <(machine_ticks)
    local percent=$((100 * (stolen - stolen_before) / (wanted - wanted_before + 1)))
    BATS_TEST_RETRIES=0
    ((${BATS_ERROR_STATUS:-1} == MISSED_TIME && percent >= 2 && ${BATS_TEST_TRY_NUMBER:-3} < 3)) || return 0
    echo "# repeated, since it missed a time while a hypervisor took $percent %: $BATS_TEST_DESCRIPTION" >&3
    # shellcheck disable=SC2034
    BATS_TEST_RETRIES=$BATS_TEST_TRY_NUMBER
    sleep "$BATS_TEST_TRY_NUMBER" # steal comes in bursts
}

# compile SOURCE OUTPUT [FLAG...]: as release code is built, without frame pointers.
compile() {
    local source=$WORKLOADS/$1 output=$2 compiler=cc
    shift 2
    [[ $source != *.cpp ]] || compiler=c++
    "$compiler" -O2 -g -fomit-frame-pointer -D_GNU_SOURCE -pthread "$source" -o "$output" "$@"
}

record() {
    truecycle record -q "$@"
}

# wait_until COMMAND...: gives up after 30 s.
wait_until() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.05
    done
    echo "never came true: $*"
    return 1
}

has_samples() {
    report_holds ".samples >= $1"
}

need_root() {
    ((EUID == 0)) || skip "needs root"
}

need_mount_namespace() {
    need_root
    unshare -m true || skip "needs a mount namespace"
}

need_x86() {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

need_samples() {
    [[ -n ${TRUECYCLE_SAMPLES:-} ]] || skip "TRUECYCLE_SAMPLES is not set"
}

need_kernel_access() {
    ((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 1)) || skip "needs to count the kernel"
}

need_paranoid_2() {
    [[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "needs perf_event_paranoid 2"
    cp "$TRUECYCLE_BUILD/truecycle" . # the build directory may be closed to other users
}

unprivileged() {
    if ((EUID == 0)); then
        setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
    else
        "$@"
    fi
}

on_terminal() {
    env -u NO_COLOR /usr/bin/python3 "$BATS_TEST_DIRNAME/terminal.py" "$@"
}

# with_tracefs COMMAND...: in a mount namespace of its own.
with_tracefs() {
    # shellcheck disable=SC2016
    unshare -m sh -c 'mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing
        exec "$@"' - "$@"
}

need_wakers() {
    need_mount_namespace
    with_tracefs test -e /sys/kernel/tracing/events/sched/sched_waking || skip "needs tracefs"
    [[ $(stat -L -c %i /proc/self/ns/pid) == 4026531836 ]] || skip "needs the first pid namespace"
}

# windows_sample NAME: unpacks a file that Windows wrote, as trace.etl.
windows_sample() {
    need_samples
    xz -dc "$TRUECYCLE_SAMPLES/etl-samples/$1.etl.xz" >trace.etl
}

windows_trace() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/windows_trace.py" "$1" trace.etl
}

# The kernel tells of a loss with that CPU's next record, so tests of losses stay on one.
one_cpu() {
    awk '{ print $39 }' /proc/self/stat
}
