#!/usr/bin/env bats
# Time goes to the functions that used it.
load helpers

@test "a 50:30:20 split is found through inlined, C++ and shared-library frames" {
    compile busy.c libwork.so -shared -fPIC
    compile split.cpp split -L. -lwork -Wl,-rpath,"$PWD"
    record ./split

    report_holds '(row("inlined_half").total_share | near(0.5; 0.03))
        and (row("shapes::Grid<double, 3>::paint").total_share | near(0.3; 0.03))
        and (first(.rows[] | select(.function | test("^.anonymous namespace.::with_lambda::{lambda.*}::operator"))).total_share
             | near(0.2; 0.03))' --view callers --function work
    report_holds 'row("work").module == "libwork.so" and row("main").total_share > 0.95'
    share_of_stacks '^split;_start;.*;main;inlined_half_\[i\];work;busy;spin_\[i\];churn_\[i\] ' 45 53
    report_holds '.rows[0] | .function == "churn" and (.file | endswith("/spin.h")) and .line > 0' \
        --view lines
}

@test "a program that repeats every millisecond is split within 3 points" {
    compile periodic.c periodic
    record ./periodic
    report_holds '(row("quarter").total_share | near(0.25; 0.03))
        and (row("rest").total_share | near(0.75; 0.03)) and finding("round-rate") == null'
}

@test "-F sets the rate, and a round one is noted" {
    compile busy.c busy
    record -F200 ./busy 0.5
    report_holds '(.samples | near(100; 10)) and finding("round-rate").severity == "note"'
}

@test "shares add up to the CPU time that the program measured" {
    compile busy.c busy
    record ./busy 0.5
    report_holds '(.metrics.cpu_time_s.value | near(0.5; 0.05))
        and .metrics.cpu_time_s.source == "task clock" + if .metrics.stolen_time_s.value > 0 then ", less stolen time" else "" end
        and ([.rows[].self_share] | add | near(1; 0.0001))'
}

@test "each thread keeps its name and its CPU time" {
    compile threads.c threads
    record ./threads long 0.6 short 0.2
    report_holds '[.rows[].thread] == ["long", "short", "threads"]
        and (.rows[0].share | near(0.75; 0.03)) and (.rows[1].share | near(0.25; 0.03))' \
        --view threads
    tid=$(truecycle report --json --view threads | jq '.rows[1].tid')
    report_holds 'row("worker").total_share | near(0.25; 0.03)' --tid "$tid"
}

@test "--no-stacks records the innermost frames only" {
    compile busy.c busy
    record --no-stacks ./busy
    report_holds 'row("churn").self_share > 0.9 and row("main") == {}'
    check_holds '.verdict == "good" and .complete_stacks == null'
    truecycle dump --counts --json | holds '.hooks["0x0F2E"] > 200 and .hooks["0x1820"] == null'
}

@test "kernel frames are named and stand on their user stack" {
    need_root
    record dd if=/dev/zero of=/dev/null bs=64k count=100000 status=none
    share_of_stacks '^dd;.*;read;.*vfs_read_\[k\]' 50
    report_holds '.user_space_only == false and .rows[0].module == "[kernel]"' --view modules
}

@test "a process that keeps forking does not lose its samples to its children" {
    compile forker.c forker
    for rate in "" --fixed-rate; do
        record ${rate:+"$rate"} taskset -c "$(one_cpu)" sh -c './forker; exit'
        report_holds 'row("between_forks").total_share / row("steady").total_share | near(1; 0.35)'
    done
}
