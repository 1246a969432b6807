#!/usr/bin/env bats
# What makes a report quick to read: its order, its brevity, and rows that differ.
# shellcheck disable=SC2016
load helpers

@test "a report has what spoils the verdict in full, and the notes in one line" {
    compile busy.c busy -s
    record -F 1000 ./busy 0.1
    run -0 truecycle report
    [[ $output == *'degraded [symbols-missing]: '* && $output != *'note ['* ]]
    grep -E '^Notes .*round-rate.*`truecycle check`' <<<"$output"
    run -3 truecycle check
    [[ $output == *'note [round-rate]: '* ]]
}

@test "--sort total ranks by total, and --no-inline leaves only real functions" {
    compile chaser.c chaser
    record ./chaser
    report_holds '[.rows[].total_s] | . == (sort | reverse) and .[0] > 0.3' --sort total
    report_holds 'all(.rows[]; .function != "weigh")' --no-inline
    report_holds 'any(.rows[]; .function == "weigh")'
    truecycle report --no-inline --function weigh | grep 'has no rows'
    run -2 truecycle report --sort size
    run -2 truecycle report --view lines --sort total
}

@test "workers have their titles, their waits are told apart, and the idle ones stand aside" {
    compile pool.c pool
    record --waits ./pool 'an argument that is long enough for any title'
    report_holds '[.rows[1:][].command_line] == ["pool worker", "pool worker", "pool worker", "pool worker"]' --view processes
    report_holds '[.rows[] | select(.function == "wait_for_event" and .share > 0.02) | [.under, .idle]]
        == [["serve_client", false], ["wait_for_latch < lock_row", false], ["wait_for_latch < idle", true]]' --view waits
    run -0 truecycle report --view waits
    [[ $output == *lock_row*'Threads that hardly ran'*idle* && $output != *Stuck* ]]

    report_holds '.rows[0] | .program == "pool" and .processes == 5 and .share > 0.99
        and .longest_cpu_time_s < .cpu_time_s / 2' --view programs
    report_holds '[.rows[] | [.function, .callers[0].function, .callers[0].depth]]
        == [["wait_for_latch", "idle", 1], ["serve_client", "main", 1]]' --view callers --function wait_for_event --source wait
    run -0 truecycle report --view callers --function wait_for_event --source wait
    [[ $output == *'Total time'*wait_for_latch*idle*main*lock_row*serve_client* ]]
    run -0 truecycle report --source wait
    [[ $output == *'Self time  Total time  Function'* ]]
}

@test "a thread that is still asleep at the end is not stuck, but one in a deadlock is" {
    compile deadlock.c deadlock
    record --waits timeout 0.7 ./deadlock || true
    report_holds 'all(.rows[]; (.stuck > 0) == (.kind == "lock" and .wait_s > 0.5)) and any(.rows[]; .stuck > 0)' --view waits
    truecycle report --view locks >locks.txt
    grep -q Stuck locks.txt
    (($(wc -l <locks.txt) < 70))
}

@test "a program that waits for a CPU is told so" {
    compile busy.c busy
    cpu=$(one_cpu)
    record taskset -c "$cpu" ./busy 0.25
    check_holds 'finding("waited-for-cpu") == null'
    for _ in 1 2 3; do
        taskset -c "$cpu" "$SCRATCH/busy" 9 3>&- &
    done
    record taskset -c "$cpu" ./busy 0.15
    check_holds 'finding("waited-for-cpu") | .message | test("waited [0-9.]+ m?s for a CPU. It had 0.[123]")'
}

@test "the faults view says what it counted, and how to see where memory is touched" {
    compile chaser.c chaser
    ./chaser
    record --faults ./chaser
    run -0 truecycle report --view faults
    [[ $output =~ The\ [0-9,]+\ minor\ faults\ were\ only\ counted.*-e\ page-faults ]]
}

@test "a comparison is headed by its files, names its selection, and follows it" {
    compile busy.c busy
    cp busy other
    record -o before.etl sh -c './busy 0.2; ./other 0.05'
    record -o after.etl sh -c './busy 0.05; ./other 0.3'
    run -0 truecycle compare before.etl after.etl --process busy
    [[ $output == *'Only     --process busy'*'1: before.etl'*'2: after.etl'* ]]
    output_holds 0 '.selection == "--process busy" and (.metrics.cpu_time_s[1].ratio | near(0.25; 0.07))
        and .metrics.elapsed_s[1].value == null' compare before.etl after.etl --process busy --json
}
