#!/usr/bin/env bats
# shellcheck disable=SC2016
load helpers

@test "marks from C have their stacks, and name a range" {
    compile marker.c marker
    record ./marker 2000
    report_holds '(.rows[0] | .text == "load" and .duration_s >= 0.2 and (.stack | test("_start;.*;main;load")))
        and (.rows[1] | .text == "solved" and .duration_s == null and (.stack | contains(";main;solve")))
        and (.rows | length) == 2002 and finding("marks-dropped") == null' --view marks
    report_holds '(row("load").total_s | near(0.2; 0.03)) and row("solve") == {}' --range load load
    report_holds '(row("solve").total_s | near(0.3; 0.04)) and (row("load").total_s | near(0.2; 0.03))' --range load solved
    report_holds '.rows[0].cpu_time_s | near(0.2; 0.03)' --view threads --range load load
    report_holds 'row("load") == {}' --range solved end
    run -1 truecycle report --range lode 1s
    [[ $output == *'nor a mark'*load*solved* ]]
    run -1 truecycle report --range solved load
    [[ $output == *'the range is empty'* ]]
    run -2 truecycle report --range 1s
}

@test "the header is clean C99 and C++, and does nothing unless recorded" {
    echo 'int main(void) { truecycle_mark("x"); return errno; }' >bare.c
    cc -std=c99 -pedantic -Wall -Wextra -Werror -include "$WORKLOADS/../../include/truecycle/mark.h" bare.c -o bare
    ./bare
    c++ -std=c++17 -Wall -Wextra -Werror -include "$WORKLOADS/../../include/truecycle/mark.h" -x c++ bare.c -o bare
    record ./bare
    report_holds '[.rows[].text] == ["x"]' --view marks
    TRUECYCLE_MARKS=nobody-listens ./bare
    truecycle mark nothing
}

@test "marks never wait for a stopped recorder, and those that are dropped are counted" {
    echo 'int main(void) { kill(getppid(), SIGSTOP); for (int i = 0; i < 6000; i++) truecycle_mark("x");
        kill(getppid(), SIGCONT); sleep(1); truecycle_mark("last"); }' >flood.c
    cc -include signal.h -include "$WORKLOADS/../../include/truecycle/mark.h" flood.c -o flood
    record ./flood
    report_holds '(finding("marks-dropped").message | capture("(?<n>[0-9,]+)").n | gsub(","; "") | tonumber)
        + (.rows | length) == 6001' --view marks
    compile marker.c marker
    record sh -c 'kill -STOP $PPID; ./marker 5000; kill -CONT $PPID'
    check_holds 'finding("marks-dropped") != null'
}

@test "a script sets instants and spans, and their text stays text" {
    compile busy.c busy
    record sh -c 'truecycle mark "$0"; truecycle mark --begin build; ./busy 0.2; truecycle mark --end build; ./busy 0.1' $'a\e[31m b'
    report_holds '[.rows[].text] == ["a\u001b[31m b", "build"]' --view marks
    truecycle report --view marks | grep -F 'a\x1b[31m b'
    report_holds '[.rows[] | select(.process == "busy") | .cpu_time_s] | length == 1 and (.[0] | near(0.2; 0.03))' \
        --view processes --range build build
    run -2 truecycle mark
}

@test "a process that is not recorded cannot set marks" {
    record sh -c 'echo "$TRUECYCLE_MARKS" >name.tmp; mv name.tmp name; until [ -e sent ]; do sleep 0.05; done; truecycle mark inside' 3>&- &
    wait_until test -e name
    TRUECYCLE_MARKS=$(<name) truecycle mark outside
    touch sent
    wait $!
    report_holds '[.rows[].text] == ["inside"]' --view marks
}
