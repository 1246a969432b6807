#!/usr/bin/env bats
# Recordings that last: the flight recorder, the size limit, and the views over time.
# shellcheck disable=SC2016
load helpers

@test "processes form a tree, and those too short to be sampled have their CPU time" {
    compile busy.c busy
    record -F 7 sh -c 'sh -c "./busy 0.05; ./busy 0.1; true"; ./busy 0.02; true'
    report_holds '[.rows[] | [.process, .depth]] == [["sh", 0], ["sh", 1], ["busy", 2], ["busy", 2], ["busy", 1]]
        and (.rows[2] | .command_line == "./busy 0.1" and (.cpu_time_s | near(0.1; 0.01)))
        and (.rows[4] | .samples == 0 and (.cpu_time_s | near(0.02; 0.005)) and .end_s > .start_s)
        and (.rows[1].family_cpu_time_s | near(0.15; 0.02))' --view processes
    LC_ALL=C truecycle report --view processes | grep -F '|  `- busy'
}

@test "usage shows when each process ran" {
    compile busy.c busy
    cp busy later
    record sh -c './busy 0.3; sleep 0.5; ./later 0.2'
    report_holds '[.rows[:2][].process] == ["busy", "later"] and .rows[0].intervals[-1].end_s + 0.4 < .rows[1].intervals[0].start_s
        and (.rows[0].intervals | (map(.cpu_time_s) | add | near(0.3; 0.02)) and all(.cpus < 1.3))
        and ([.rows[].intervals[].cpu_time_s] | add) as $sum | .metrics.cpu_time_s.value | near($sum; 0.005)' --view usage
    LC_ALL=C truecycle report --view usage | grep -E 'later +[1-8.]+$'
}

@test "--delay leaves out the start, and knows the processes that began in it" {
    compile busy.c busy
    cp busy early
    # Each exit really is outside the counters, so few processes and much work keep that under 2 %.
    run -7 record --delay 2s --waits --backend sim:healthy sh -c 'truecycle mark gone; truecycle mark --begin over; ./early 0.9
        sh -c "until test -s trace.etl; do sleep 0.1; done; ./busy 0.4; true"; truecycle mark --end over; truecycle mark kept; exit 7'
    report_holds 'finding("delayed") != null and finding("outside-counters") == null and finding("processes-outlived") == null
        and (.metrics | .cycles.value / task_clock | near(2.83e9; 0.1e9))'
    report_holds 'row("main").total_s | near(0.4; 0.04)' --process busy
    report_holds '[.rows[:3][] | [.process, .depth, .start_s == null]] == [["sh", 0, true], ["sh", 1, true], ["busy", 2, false]]
        and .rows[0].exit_status == 7 and all(.rows[]; .process != "early")' --view processes
    report_holds '[.rows[] | [.text, .time != null]] | sort == [["kept", true], ["over", false]]' --view marks
    truecycle report --view marks | grep 'was longer'
}

@test "--delay knows a blocked process that has lost its parent" {
    compile deadlock.c deadlock
    record --waits --delay 500ms sh -c '("$PWD/deadlock" 3>&- &); until test -s trace.etl; do sleep 0.05; done; sleep 0.3'
    report_holds 'any(.rows[]; .process == "deadlock" and .still_blocked > 0) and finding("processes-outlived") != null' --view locks
}

@test "--delay misses none of the tasks that start as it ends, and keeps their tree" {
    record --delay 100ms /usr/bin/python3 -c 'import os, time
for child in range(150):
    if os.fork() == 0:
        time.sleep(2)
        os._exit(0)
    time.sleep(0.001)
for child in range(150):
    os.wait()'
    report_holds '[.rows[].depth] == [0] + [range(150) | 1]' --view processes
}

@test "--delay still notices time that the kernel keeps from the counters" {
    need_root
    compile busy.c busy
    install -o nobody -m 4755 busy setuid
    install -o nobody -m 4755 "$(command -v id)" whoami
    [[ $(./whoami -un) == nobody ]] || skip "set-uid has no effect here"
    record --delay 700ms sh -c './busy 0.4; until test -s trace.etl; do sleep 0.05; done; ./setuid 0.4; true'
    check_holds 'finding("outside-counters").share | near(0.48; 0.06)'
}

@test "--delay works on a running process, and --duration counts from its end" {
    compile busy.c busy
    "$PWD/busy" 60 3>&- &
    record --delay 1s --duration 300ms -p $!
    report_holds '(.metrics.elapsed_s.value | . >= 0.3 and . < 1) and .metrics.cpu_time_s.value <= .metrics.elapsed_s.value + 0.01
        and row("main").total_share > 0.9 and (finding("delayed").message | test("1.00 s"))'
}

@test "a command that ends within --delay keeps its status, and the trace says why it is empty" {
    run -5 record --delay 1h sh -c 'exit 5'
    [[ $output == *'before --delay was over'* ]]
    check_holds '.verdict == "bad" and (finding("no-samples").message | test("before --delay was over"))'
    report_holds '.rows[0].exit_status == 5' --view processes
    compile busy.c busy
    record --delay 1h sh -c '"$PWD/busy" 60 3>&- & sleep 0.1'
    report_holds '.samples == 0 and .metrics.cpu_time_s.value == 0'
    run -2 record --delay 5 true
}

@test "--keep writes only the end, as a whole trace with names" {
    compile busy.c busy
    cp busy early
    record --keep 1s --waits --backend sim:healthy sh -c './early 0.5; ./busy 2.5; true'
    report_holds '(.metrics.elapsed_s.value | . >= 1 and . < 1.2) and finding("window") != null and .verdict == "good"
        and (.metrics.cpu_time_s.value - .samples * 0.001003 | fabs < 0.05) and .samples > 300
        and (.metrics | .cycles.value / task_clock | near(2.83e9; 0.1e9)) and row("main").total_share > 0.95'
    report_holds '[.rows[] | [.process, .start_s, .depth]] == [["sh", null, 0], ["busy", null, 1]]
        and .rows[1].command_line == "./busy 2.5" and .rows[0].exit_status == 0' --view processes
    report_holds '.rows[0].kind == "child" and .rows[0].wait_s > 0.95' --view waits
    check_holds '.complete_stacks > 0.99 and .named_frames > 0.8'
    /usr/bin/python3 "$BATS_TEST_DIRNAME/etl_rules.py" trace.etl | holds '."0x0303" == 2 and ."0x1403" > 4'
}

@test "--keep of more than there is gives it all" {
    compile busy.c busy
    record --keep 1h --plain ./busy 0.3
    report_holds 'finding("window") == null and (row("main").total_s | near(0.3; 0.03)) and .verdict == "good"'
}

@test "--keep says so when less fits than was asked for" {
    compile busy.c busy
    run -0 truecycle record -F 4999 --keep 30s --max-size 64K ./busy 3
    [[ $output =~ \(the\ last\ ([0-9.]+)\ (m?)s\ of\ .*Raise\ --max-size ]]
    report_holds ".metrics.elapsed_s.value / ${BASH_REMATCH[1]}${BASH_REMATCH[2]:+e-3} | near(1; 0.01)"
}

@test "each SIGUSR1 writes a numbered trace, and does not reach the command" {
    compile busy.c busy
    echo mine >trace.2.etl
    truecycle record --keep 500ms sh -c 'touch started; exec "$PWD/busy" 60' 2>said 3>&- &
    wait_until test -e started
    for number in 1 3; do
        sleep 0.8
        kill -USR1 $!
        wait_until test -e "trace.$number.etl"
        report_holds 'row("main").total_share > 0.9 and .verdict == "good" and .metrics.elapsed_s.value >= 0.5' "trace.$number.etl"
    done
    [[ $(<trace.2.etl) == mine ]]
    kill -TERM $!
    wait $! || (($? == 143))
    report_holds '.metrics.elapsed_s.value < 0.7'
    grep 'wrote trace.3.etl' said
}

@test "a SIGUSR1 just before the end is not lost" {
    record --keep 1s sh -c 'sleep 0.1; kill -USR1 $PPID'
    check_holds 'finding("unfinished") == null' trace.1.etl
}

@test "--max-size ends the recording cleanly, and the command runs on" {
    compile recursion.c recursion
    run -7 truecycle record -F 9973 --max-size 200K sh -c './recursion 200 2; touch finished; exit 7'
    [[ -e finished && $output == *'reached --max-size'* ]]
    size=$(stat -c %s trace.etl)
    ((size > 120 * 1024 && size <= 200 * 1024))
    report_holds 'finding("size-limit") != null and finding("unfinished") == null and .metrics.cpu_time_s.value < 1.9'
    run -2 truecycle record --max-size lots true
}

@test "the status line tells what an hour will take" {
    compile busy.c busy
    on_terminal 100 -- truecycle record ./busy 3 | grep -aE 'B an hour'
}

# with_made_up_stat COMMAND...: /proc/stat is the file `stat`, which starts at 0.
with_made_up_stat() {
    echo 'cpu  0 0 0 0 0 0 0 0' >stat
    unshare -m sh -c 'mount --bind stat /proc/stat && exec "$@"' - "$@"
}

@test "steal is told on the status line, beside the progress" {
    need_mount_namespace
    compile busy.c busy
    run -0 with_made_up_stat /usr/bin/python3 "$BATS_TEST_DIRNAME/terminal.py" 120 -- \
        truecycle record sh -c 'echo "cpu  75 0 0 0 0 0 0 25" >stat; ./busy 2'
    [[ $output =~ \ samples,\ [^,]*,\ high\ steal\  && $output == *'the hypervisor steals time)'* ]]
    check_holds 'finding("steal-time") | .share == 0.25 and (.message | contains("withheld 250 ms"))'
}

@test "a snapshot has the steal of its own stretch" {
    need_mount_namespace
    with_made_up_stat truecycle record -q --keep 500ms sh -c 'echo "cpu  10 0 0 0 0 0 0 90" >stat; sleep 0.9
        echo "cpu  85 0 0 0 0 0 0 115" 1<>stat; kill -USR1 $PPID; until test -e trace.1.etl; do sleep 0.05; done'
    check_holds 'finding("steal-time").share == 0.25' trace.1.etl
}

@test "files that no process maps any more are let go, and keep their names" {
    compile busy.c busy
    record sh -c 'for i in $(seq 400); do cp busy busy$i; ./busy$i 0.004; done
        sleep 3; ls /proc/$PPID/fd | wc -l >open; ./busy1 0.1'
    (($(<open) < 40 + 12 * $(nproc --all)))
    report_holds '.rows[0] | .module == "busy1" and .names == "dwarf"' --view modules --process busy1
    check_holds '.named_frames > 0.8'
    truecycle dump --counts --json | holds '.events."Truecycle/Retired" > 100'
}

@test "the time of lost samples lies where they were lost" {
    compile busy.c busy
    # shellcheck disable=SC2016
    record -F 10000 taskset -c "$(one_cpu)" sh -c '(sleep 0.5; kill -STOP $PPID; sleep 0.7; kill -CONT $PPID) & exec ./busy 1.6'
    local from until
    read -r from until < <(truecycle dump --json |
        jq -r 'map(select(.type == "Truecycle/Loss")) | max_by(.fields.Count) | "\(.time - .fields.Duration / 1e9)s \(.time)s"')
    report_holds 'row("[samples lost]").self_s > 0.1' --range "$from" "$until"
    report_holds '(row("[samples lost]").self_s // 0) < 0.02' --range start "$from"
    report_holds '(row("[samples lost]").self_s // 0) < 0.02' --range "$until" end
}
