#!/usr/bin/env bats
# Python's frames on arm64, under an older scheduler, and in a recording of the whole system.
# shellcheck disable=SC2016
load helpers

# One function calls the C library's clock, and the other never does.
read -r -d '' PROGRAM <<'END' || true
import sys, time
def ask():
    for _ in range(200): time.monotonic()
def count():
    for _ in range(600): pass
while time.process_time() < int(sys.argv[1]): ask(); count()
END

setup_file() {
    guest --system "$TRUECYCLE_BUILD/guest/arm64/python" --shift 2 <<END &
truecycle record -q -F 499 -o arm64.etl python3 -S -c '$PROGRAM' 1
END
    guest --arch amd64 --system "$TRUECYCLE_BUILD/guest/amd64/python" <<END
truecycle record -q -F 97 -o system.etl -a -- python3 -S -c '$PROGRAM' 5
echo 2 >/proc/sys/kernel/perf_event_paranoid && chmod 777 .
run_as 65534 truecycle record -q -F 97 -o user.etl python3 -S -c '$PROGRAM' 5
END
    wait $!
}

# has_its_frames TRACE START: under emulation, the recorder can take seconds to get going.
has_its_frames() {
    cp "$1" trace.etl
    report_holds '(row("ask").total_s + row("count").total_s) as $read
        | $read > 0.2 and (row("[frames not read]").total_s // 0) < 0.15 * $read' --process python3 --limit 0 --range "$2" end
    share_of_stacks ';ask;.*clock_gettime' 1
    share_of_stacks ';count;.*clock_gettime' 0 0
}

@test "Python's frames are of the sample's moment on arm64" {
    has_its_frames arm64.etl start
}

@test "so they are for an ordinary user on Linux 6.1" {
    has_its_frames user.etl 3s
}

@test "so they are with -a" {
    has_its_frames system.etl 3s
}
