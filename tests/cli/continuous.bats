#!/usr/bin/env bats
# record --every, and reading its windows as one recording.
# shellcheck disable=SC2016
load helpers

each_window() {
    local file
    for file in $(find . -name 'trace.*.etl' | sort -V); do
        truecycle report --json --limit 0 "$file" "$@"
    done | jq --slurp .
}

numbers() {
    find . -name 'trace.*.etl' | cut -d. -f3 | sort -n | xargs
}

@test "a late window has the instructions of a function that is hot only in it" {
    compile busy.c early && compile busy.c late
    record --every 100ms -F 10000 sh -c './early 2.5; ./late 0.003'
    report_holds 'any(.rows[]; .samples > 0)' --view instructions --process late --function churn trace.*.etl
}

@test "windows have no gap or overlap, and each has its own names" {
    compile busy.c early -DBUSY=early_work && compile busy.c late -DBUSY=late_work
    record --every 150ms -F 997 --backend sim:healthy sh -c './early 0.4; ./late 0.4; rm early late'
    each_window | holds 'length >= 6 and all(.[:-1][]; .named_time > 0.8)
        and ([.[].metrics | task_clock] | add | near(0.805; 0.012))
        and ([.[].metrics | task_clock] | add | near($whole.metrics | task_clock; 0.0001))
        and ([.[].samples] | add) == $whole.samples
        and ([.[].metrics.cycles.value] | add | near($whole.metrics.cycles.value; 10))
        and ([.[].metrics.elapsed_s.value] | add | near($whole.metrics.elapsed_s.value; 0.002))
        and (.[1] | row("early_work").total_share > 0.8) and (.[-2] | row("late_work").total_share > 0.5)' \
        --argjson whole "$(truecycle report --json trace.*.etl)"
    report_holds '[.rows[] | select(.process == "early" or .process == "late").cpu_time_s | near(0.4; 0.02)] == [true, true]' \
        --view processes trace.*.etl
    check_holds 'finding("window") == null and finding("windows-missing") == null and finding("unfinished") == null' trace.*.etl
    truecycle view trace.*.etl -o all.html
    DISPLAY='' WAYLAND_DISPLAY='' truecycle view trace.{1..3}.etl
    [[ -s trace.1-and-2-more.html ]]
    /usr/bin/python3 "$BATS_TEST_DIRNAME/etl_rules.py" trace.3.etl
}

@test "a window waits for names that come after its end" {
    compile busy.c early -DBUSY=early_work && compile busy.c late -DBUSY=late_work
    record --every 100ms -F 997 sh -c 'until pkill -STOP -P $PPID truecycle-names; do ./early 0.01; done
        ./late 0.35; pkill -CONT -P $PPID truecycle-names'
    each_window | holds '[.[] | select(row("late_work") != {})] | length >= 3'
}

@test "waits add up over windows, by ptrace too" {
    for backend in perf ptrace; do
        rm -f trace.*.etl
        record --every 150ms -F 997 --waits --backend $backend sleep 0.5
        each_window --view waits | holds '([.[].metrics.wait_time_s.value] | add | near(0.5; 0.06)) and .[1].rows[0].kind == "sleep"'
        report_holds '.metrics.wait_time_s.value | near(0.5; 0.06)' trace.*.etl
    done
}

@test "--retain deletes only its own windows, and a restart goes on with the next number" {
    record -o trace.1.etl true
    echo notes >trace.2.etl
    record --every 10s true
    cp trace.3.etl trace.4.etl && ln -s trace.4.etl trace.5.etl
    [[ $(numbers) == '1 2 3 4 5' ]]
    record --every 10s --retain 2 true
    [[ $(numbers) == '1 2 3 4 5 6' ]]
    record --every 10s --retain 2 true
    record --every 10s --retain 2 true
    [[ $(numbers) == '1 2 4 5 7 8' && $(find . -name '.*' -type f) == '' ]]
}

@test "windows of several starts read as one, which says what is missing, and others are refused" {
    compile busy.c early -DBUSY=early_work && compile busy.c late -DBUSY=late_work
    record --every 10s -F 997 ./early 0.1
    record --every 10s -F 997 ./late 0.2
    report_holds '.runs == 1 and (row("early_work").total_s | near(0.1; 0.02)) and (row("late_work").total_s | near(0.2; 0.02))
        and finding("windows-missing") != null' --limit 0 trace.2.etl trace.1.etl
    record --every 10s -F 499 true
    run -1 truecycle report trace.*.etl
    [[ $output == *'trace.2.etl and trace.3.etl'*'different options'* ]]
    run -1 truecycle report trace.1.etl ./trace.1.etl
    [[ $output == *'the same window'* ]]
    record true
    run -1 truecycle report trace.1.etl trace.etl
    [[ $output == *'trace.etl is no window'* ]]
}

@test "a killed recorder leaves its last window unfinished, and a second one is kept out" {
    compile busy.c busy
    truecycle record -q --every 1h -F 997 "$PWD/busy" 20 3>&- &
    wait_until sh -c '[ "$(stat -c %s .trace.1.etl.draft)" -gt 0 ]'
    run -125 truecycle record --every 1h true
    [[ $output == *'another recording'* ]]
    kill -KILL $!
    wait_until test -e trace.1.etl
    check_holds '.samples > 100 and finding("unfinished") != null' trace.1.etl
}

@test "SIGTERM to all its processes, as from systemd, still gives a whole last window" {
    compile busy.c busy
    "$PWD/busy" 20 3>&- &
    setsid truecycle record -q --every 100ms -p $! 3>&- &
    wait_until test -e trace.2.etl
    kill -TERM -- -$!
    wait $!
    check_holds '.samples > 0 and finding("unfinished") == null' trace.*.etl
}

@test "after a full disk the windows go on, and the lost ones are counted" {
    need_mount_namespace
    compile busy.c busy
    mkdir disk
    run -125 unshare -m sh -c 'mount -t tmpfs -o size=400k none disk
        truecycle record -q --every 100ms -o disk/t.etl sh -c "dd if=/dev/zero of=disk/full status=none; ./busy 0.4; rm disk/full; ./busy 0.4"
        status=$?; cp disk/t.*.etl .; exit $status'
    [[ $output == *'is lost: '*'No space left'* && $output == *'could not be written'* ]]
    check_holds 'finding("unfinished") == null' t.*.etl
}

@test "--duration leaves no sliver of a window at its end" {
    compile busy.c busy
    "$PWD/busy" 20 3>&- &
    record --every 300ms --duration 900ms -p $!
    each_window | holds 'length == 3 and all(.[]; .metrics.elapsed_s.value > 0.15)'
}

@test "threads that live through a gap or a restart keep their waits, and the gap is not idle time" {
    sleep 20 3>&- &
    record --every 150ms --duration 450ms --waits -p $!
    record --every 150ms --duration 300ms --waits -p $!
    rm trace.2.etl
    each_window | holds '([.[].metrics.wait_time_s.value] | add) as $waited | $waited > 0.5
        and ($whole.metrics.wait_time_s.value | near($waited; 0.01)) and $whole.metrics.inactive_time_s.value < 0.01
        and ([$whole.busy_cpus[].time_s] | add | near($waited; 0.03))' --argjson whole "$(truecycle report --json trace.*.etl)"
    kill $!
}

@test "at the low rate, a program's first children do not take its samples with them" {
    record --every 10s --no-runtimes /usr/bin/python3 -c 'import subprocess, time
for turn in range(8):
    subprocess.run("true")
    while time.process_time() < 0.04 * (turn + 1): pass'
    report_holds '.samples >= 4' trace.1.etl
}

@test "a window holds only the names that it uses, and the code of its hot functions" {
    compile busy.c late -DBUSY=late_work
    cat >early.py <<'END'
import subprocess, time
def early_work():
    while time.process_time() < 0.1: pass
early_work()
subprocess.run(["./late", "0.8"])
END
    record --every 200ms -F 997 --plain /usr/bin/python3 early.py
    grep -q early_work trace.1.etl
    late=trace.$(numbers | awk '{ print $(NF - 1) }').etl
    run -1 grep -q early_work "$late"
    report_holds '.named_time > 0.95 and row("late_work").total_share > 0.9' "$late"
    for windows in "$late" 'trace.*.etl'; do
        # shellcheck disable=SC2086
        report_holds '([.rows[].offset] | length == (unique | length)) and any(.rows[]; .samples > 0 and (.file | endswith(".c") or endswith(".h")))' \
            --view instructions --function churn $windows
    done
}
