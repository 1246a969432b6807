# Shared by the command-line tests. Each test runs in an empty directory that any user may use.
bats_require_minimum_version 1.5.0

WORKLOADS=$(realpath "$BATS_TEST_DIRNAME/../workloads")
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

# A workload's times are known only while it has its CPU. A test that failed while a hypervisor took
# 2 % or more is measured again, and says so. It must still pass, within eight tries.
repeat_if_robbed() {
    local wanted stolen wanted_before stolen_before
    read -r wanted_before stolen_before <<<"$TICKS_AT_START"
    read -r wanted stolen < <(machine_ticks)
    local percent=$((100 * (stolen - stolen_before) / (wanted - wanted_before + 1)))
    BATS_TEST_RETRIES=0
    ((percent >= 2 && ${BATS_TEST_TRY_NUMBER:-8} < 8)) || return 0
    echo "# repeated, since it failed while a hypervisor took $percent %: $BATS_TEST_DESCRIPTION" >&3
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

# holds FILTER [JQ OPTION...]: the JSON on standard input must satisfy the filter.
holds() {
    local json filter=$1
    shift
    json=$(cat)
    # jq 1.6 succeeds on no input at all.
    # shellcheck disable=SC2016
    [[ -n $json ]] && jq -e "$@" 'def near($wanted; $margin): (. - $wanted | fabs) <= $margin;
        def row($name): first(.rows[] | select(.function == $name)) // {};
        def task_clock: .cpu_time_s.value + .stolen_time_s.value;
        def finding($code): first(.findings[] | select(.code == $code)) // null;
        '"$filter" <<<"$json" >/dev/null && return
    echo "does not hold: $filter"
    head -c 6000 <<<"$json"
    return 1
}

# report_holds FILTER [REPORT OPTION...]
report_holds() {
    local filter=$1
    shift
    truecycle report --json "$@" | holds "$filter"
}

check_holds() {
    truecycle check --json | holds "$1"
}

# share_of_stacks PATTERN LEAST [MOST]: in percent of the samples, by their folded lines.
share_of_stacks() {
    truecycle export --format folded >stacks.folded
    PATTERN=$1 awk -v least="$2" -v most="${3:-100}" '
        { all += $NF } $0 ~ ENVIRON["PATTERN"] { found += $NF }
        END { share = 100 * found / all; print share " % match " ENVIRON["PATTERN"]
              exit !(share >= least && share <= most) }' stacks.folded && return
    awk '{ print $NF, $0 }' stacks.folded | sort -rn | head -8 | cut -c1-600
    return 1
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

need_samples() {
    [[ -n ${TRUECYCLE_SAMPLES:-} ]] || skip "TRUECYCLE_SAMPLES is not set"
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

# rows_hold FILTER [EXPORT OPTION...]
rows_hold() {
    local filter=$1
    shift
    truecycle export --format json "$@" | holds "$filter"
}

# csv_holds FILTER [DELIMITER]: the CSV on standard input, as Python reads it: an array of arrays.
csv_holds() {
    /usr/bin/python3 -c 'import csv, json, sys
sys.stdin.reconfigure(newline="", encoding="utf-8")
json.dump(list(csv.reader(sys.stdin, delimiter=sys.argv[1], strict=True)), sys.stdout)' "${2:-,}" | holds "$1"
}

# The kernel tells of a loss with that CPU's next record, so tests of losses stay on one.
one_cpu() {
    awk '{ print $39 }' /proc/self/stat
}
