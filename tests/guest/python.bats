#!/usr/bin/env bats
# Python's frames on arm64, which is also where they meet the scheduler of Linux 6.1 and -a.
# shellcheck disable=SC2016
load helpers

# One function calls the C library's clock, and the other never does.
read -r -d '' PROGRAM <<'END' || true
import time
def ask():
    for _ in range(200): time.monotonic()
def count():
    for _ in range(600): pass
while time.process_time() < 0.7: ask(); count()
END

setup_file() {
    guest --system "$TRUECYCLE_BUILD/guest/arm64/python" --shift 2 <<END
truecycle record -q -F 499 -o arm64.etl python3 -S -c '$PROGRAM'
truecycle record -q -F 499 -o system.etl -a -- python3 -S -c '$PROGRAM'
echo 2 >/proc/sys/kernel/perf_event_paranoid && chmod 777 .
run_as 65534 truecycle record -q -F 499 -o user.etl python3 -S -c '$PROGRAM'
END
}

# has_its_frames TRACE
has_its_frames() {
    cp "$1" trace.etl
    report_holds '(row("ask").total_s + row("count").total_s) as $read
        | $read > 0.2 and (row("[frames not read]").total_s // 0) < 0.1 * $read' --process python3 --limit 0
    share_of_stacks ';ask;.*clock_gettime' 1
    share_of_stacks ';count;.*clock_gettime' 0 0
}

@test "Python's frames are of the sample's moment on arm64" {
    has_its_frames arm64.etl
}

@test "so they are for an ordinary user on Linux 6.1" {
    has_its_frames user.etl
}

@test "so they are with -a" {
    has_its_frames system.etl
}
