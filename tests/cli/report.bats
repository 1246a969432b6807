#!/usr/bin/env bats
# What report, check and export print.
# shellcheck disable=SC2016
load helpers

VIEWS=(functions 'callers --function work' tree lines processes threads modules)

@test "the report has the summary and the hottest functions, without colour in a pipe" {
    compile busy.c busy
    record ./busy 0.3
    run -0 truecycle report
    [[ ${lines[0]} == 'Command  ./busy 0.3' && $output != *$'\033'* ]]
    for pattern in '^CPU  +\S' '^Elapsed +[0-9]' '^CPU time +3[0-9]{2} ms' '^Verdict +good' \
        '^Samples +[0-9]+ from the timer at 997 Hz' 'Self +Total +Samples +(CPI +)?Function +Module' \
        '^ *(9[0-9]|100)\.[0-9] % .* churn +busy$'; do
        grep -Eq "$pattern" <<<"$output"
    done
}

@test "every view fits the terminal and is coloured on it" {
    compile busy.c busy -DBUSY="a$(printf '_very%.0s' {1..30})_long_name"
    record ./busy 0.2 "$(printf 'argument%.0s' {1..30})"
    for columns in 50 80; do
        for view in "${VIEWS[@]}"; do
            # shellcheck disable=SC2086
            on_terminal $columns -- truecycle report --view $view >shown
            grep -q $'\033\\[1m' shown
            (($(sed $'s/\033\\[[0-9;]*m//g' shown | LC_ALL=C.UTF-8 wc -L) <= columns))
        done
    done
    run -0 on_terminal 80 -- env NO_COLOR=1 truecycle report
    [[ $output != *$'\033'* ]]
}

@test "the tree shows callers above callees, and indents only at branches" {
    compile odd_frames.c odd
    record ./odd
    LC_ALL=C truecycle report --view tree --function main >shown
    grep -Eq '%  main +odd$' shown
    grep -EA1 '%  [+`]- realigned ' shown | grep -E '%  [| ]  leaf '
}

@test "JSON has the promised shape" {
    compile busy.c busy
    record ./busy
    report_holds '(.metrics | keys) == ["backend_bound", "bad_speculation", "cpi", "cpu_time_s", "cycles", "elapsed_s",
            "frequency_ghz", "frequency_ratio", "frontend_bound", "inactive_time_s", "instructions", "major_faults",
            "max_rss_bytes", "minor_faults", "ref_cycles", "retiring", "spin_time_s", "stolen_time_s", "wait_time_s"]
        and all(.metrics[]; if .value == null then .reason else .source end | length > 0)
        and .simulated == false and (.rows | length) == 2' --limit 2
    check_holds '.verdict == "good" and .lost == 0 and .complete_stacks > 0.95
        and .named_frames > 0.5 and all(.findings[]; .code and .message and .remedy)'
}

@test "a trace without samples says why" {
    record -F 97 sleep 0.1
    run -3 truecycle check
    [[ $output == *'bad [no-samples]'*'no thread ran for the 10.3 ms between two samples'* ]]
    run -0 truecycle report
    report_holds '.samples == 0 and .metrics.cpu_time_s.value > 0'
}

@test "a function or a process that is not in the trace is an error, not an empty report" {
    compile busy.c busy
    record ./busy
    run -1 truecycle report --view callers --function nowhere
    [[ $output == *"no sampled function has 'nowhere'"* ]]
    run -1 truecycle report --process bsuy
    [[ $output == *"no process is called 'bsuy'"*busy ]]
    report_holds '.rows[0].function == "spin"' --view callers --function chur
}

@test "names from the target stay text in every output" {
    compile threads.c threads
    name=$'a\033[2J;b\nc\xff'
    cp threads "$name"
    record "./$name" "$name" 0.2
    for view in functions tree lines processes threads modules; do
        truecycle report --view $view
    done >shown
    { truecycle dump && truecycle report --json --view threads; } >>shown
    truecycle export --format folded >stacks
    run -1 grep -c $'\033' shown stacks
    grep -qF 'a\x1b[2J;b\x0ac' shown
    run -1 grep -Ev '^a\\x1b\[2J:b\\x0ac[^;]*;.* [0-9]+$' stacks
}

@test "folded stacks add up to the CPU time, and a file is named when written" {
    compile busy.c busy
    record ./busy
    run -0 truecycle export -o busy.folded
    [[ $output == 'truecycle: wrote busy.folded' ]]
    report_holds "[.samples, .metrics.cpu_time_s.value / 0.001003] | max | near($(awk '{ sum += $NF } END { print sum }' busy.folded); 0.51)"
    run -1 truecycle export -o missing/busy.folded
    run -2 truecycle export --format folded -o trace.etl
}

@test "output that cannot be written is an error" {
    record true
    run -1 sh -c 'truecycle report >/dev/full'
    [[ $output == *'No space left on device' ]]
}

@test "every finding's code is a heading in the troubleshooting guide" {
    run -2 truecycle check --allow none
    codes=$(sed -n 's/.*the codes are //p' <<<"$output" | tr -d ,)
    [[ $codes == *samples-lost* ]]
    for code in $codes; do
        grep -qx "### $code" "$BATS_TEST_DIRNAME/../../docs/troubleshooting.md"
    done
}
