#!/usr/bin/env bats
# The tests' own tools fail when they should.
# shellcheck disable=SC2016
load helpers

# stand_in OUTPUT [COMMAND]: a truecycle that prints this, and then runs the command.
stand_in() {
    printf '%s' "$1" >printed
    printf '#!/bin/sh\ncat %s/printed\n%s\n' "$PWD" "${2:-}" >truecycle
    chmod +x truecycle
    PATH=$PWD:$PATH
}

@test "an assertion fails if truecycle dies after it has printed the right answer" {
    for assertion in report_holds check_holds rows_hold stat_holds; do
        stand_in '{"samples": 5}'
        $assertion '.samples == 5'
        stand_in '{"samples": 5}' 'kill -SEGV $$'
        run -1 $assertion '.samples == 5'
    done
    stand_in 'busy;main 5' 'exit 1'
    run -1 share_of_stacks main 100
    run ! eval 'truecycle | cat'
}

@test "a figure that is missing is within no bound" {
    stand_in '{"metrics": {"cpi": {"value": 0.5}}, "command": "a < b", "findings": []}'
    report_holds '.metrics.cpi.value < 0.7 and 0.7 >= .metrics.cpi.value and .command == "a < b"'
    for filter in '.metrics.no_such.value < 0.7' '.metrics.no_such.value<=0.7' '0.7 > .metrics.no_such.value' \
        '.metrics.no_such.value | near(0; 1)' 'finding("no-such") == null' 'false, true' empty; do
        run -1 report_holds "$filter"
    done
}

@test "nothing holds of zero rows" {
    stand_in '[]'
    run -1 rows_hold 'map(.time) | . == sort'
    stand_in '{"rows": [], "sources": []}'
    for filter in 'row("main") == {}' 'any(.rows[]; .samples) | not' 'all(.sources[]; .samples > 0)' '.sources | all(.samples)'; do
        run -1 report_holds "$filter"
    done
    stand_in ''
    run -1 report_holds true
    run -1 share_of_stacks main 0 0
}

@test "under steal only a missed time is measured again, and three times at most" {
    stand_in '{"cpu_time_s": 2, "verdict": "bad"}'
    echo 0 >ticks
    printf '%s\n' "source '$BATS_TEST_DIRNAME/helpers.bash'" \
        "machine_ticks() { echo >>$PWD/ticks; wc -l <$PWD/ticks | awk '{ print \$1 * 100, \$1 * 50 }'; }" \
        "@test time { echo time >>$PWD/tries; report_holds '.cpu_time_s < 1'; }" \
        "@test verdict { echo verdict >>$PWD/tries; report_holds '.cpu_time_s < 1 and .verdict == \"good\"'; }" \
        "@test crash { echo crash >>$PWD/tries; sh -c 'kill -SEGV \$\$'; }" >robbed.bats
    TRUECYCLE_BUILD=$PWD run -1 "$BATS_ROOT/bin/bats" robbed.bats
    [[ $(xargs <tries) == 'time time time verdict crash' ]]
}

@test "in CI, a skip fails the run unless its reason is on the list" {
    summarize=$BATS_TEST_DIRNAME/../summarize
    CI=true "$summarize" <<<$'ok 1 one\nok 2 two # skip needs x86-64'
    CI=true run -1 "$summarize" <<<$'ok 1 one\nok 2 two # skip needs clang'
    [[ $output == *'may not be skipped in CI: ok 2 two'* ]]
    CI='' "$summarize" <<<$'ok 1 one\nok 2 two # skip needs clang'
    CI='' run -1 "$summarize" <<<'not ok 1 one'
}
