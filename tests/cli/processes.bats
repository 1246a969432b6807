#!/usr/bin/env bats
# Forks, execs and mappings are followed in time order.
# shellcheck disable=SC2016
load helpers

@test "each process keeps its parent, executable, command line and times" {
    compile busy.c busy
    run -7 record sh -c './busy 0.4 "two words"; ./busy 0.2; exit 7'
    report_holds '.rows as [$shell, $long, $short] | (.rows | length) == 3
        and $long.command_line == "./busy 0.4 '\''two words'\''"
        and $long.executable == env.PWD + "/busy" and $long.parent_pid == $shell.pid
        and ($long.cpu_time_s | near(0.4; 0.04)) and ($short.cpu_time_s | near(0.2; 0.04))
        and $shell.start_s < $long.start_s and $long.end_s < $short.start_s
        and $short.end_s < $shell.end_s
        and $shell.exit_status == 7 and $long.exit_status == null' --view processes
}

@test "samples before an exec keep the earlier program's name" {
    compile busy.c busy
    record --no-runtimes /usr/bin/python3 -c 'import os, time
while time.process_time() < 0.3: sum(range(9999))
os.execv("./busy", ["busy", "0.3"])'
    share_of_stacks '^python3;_start;.*Py_BytesMain' 40 55
    share_of_stacks '^busy;_start;.*;main;work' 45 55
    report_holds '[.rows[].process] == ["busy"]' --view processes
}

@test "a child that does not exec inherits its parent's mappings" {
    compile lineage.c lineage
    record ./lineage fork
    share_of_stacks '^lineage;_start;.*;main;in_child' 95
    report_holds '.rows[0].executable == .rows[1].executable and .rows[1].parent_pid == .rows[0].pid' \
        --view processes
}

@test "an exec from a second thread stays one process" {
    compile lineage.c lineage
    compile busy.c busy
    record ./lineage exec ./busy
    share_of_stacks '^busy;_start;.*;main;work' 95
    report_holds '(.rows | length) == 1 and (.rows[0].cpu_time_s | near(0.3; 0.04))' --view processes
}

@test "libraries loaded at one address in turn keep their own names" {
    compile busy.c one.so -shared -fPIC -DBUSY=in_one
    compile busy.c two.so -shared -fPIC -DBUSY=in_two
    compile plugins.c plugins
    record ./plugins ./one.so ./two.so ./one.so >addresses
    [[ $(sort -u addresses | wc -l) == 1 ]]
    report_holds '(row("in_one") | .module == "one.so" and (.total_share | near(0.667; 0.03)))
        and (row("in_two") | .module == "two.so" and (.total_share | near(0.333; 0.03)))'
}

@test "a reused pid is two processes" {
    need_root
    compile lineage.c lineage
    compile busy.c one -DBUSY=in_one -no-pie
    compile busy.c two -DBUSY=in_two -no-pie
    run record ./lineage reuse ./one ./two
    ((status != 77)) || skip "clone3 cannot choose a pid here"
    ((status == 0))
    report_holds '.rows[1].pid == .rows[2].pid and ([.rows[1:3][].process] | sort) == ["one", "two"]' \
        --view processes
    share_of_stacks '^one;.*;in_one' 45 55
    share_of_stacks '^two;.*;in_two' 45 55
}

@test "a process that outlives the command has no end, and is left running" {
    compile busy.c busy
    record sh -c '"$PWD/busy" 20 >/dev/null 2>&1 3>&- & sleep 0.3'
    pgrep -f "^$PWD/busy"
    report_holds '.rows[1] | .process == "busy" and .end_s == null and .cpu_time_s > 0' \
        --view processes
    report_holds 'finding("processes-outlived").message | contains("(busy)")'
}

@test "processes shorter than a period are all listed, and their time is accounted for" {
    record -F 97 --fixed-rate sh -c 'for i in $(seq 300); do /bin/true; done'
    report_holds '[.rows[] | select(.process == "true" and .cpu_time_s > 0)] | length == 300' \
        --view processes
    report_holds 'row("[short processes]").self_share > 0.5 and .verdict == "bad"
        and finding("short-processes").share > 0.5'
}

@test "a storm of switches turns their records off, and says so" {
    compile ping_pong.c ping_pong
    record ./ping_pong
    report_holds 'finding("thread-times-estimated") != null
        and ([.rows[].share] | add | near(1; 0.02)) and (.rows[0].share | near(0.5; 0.2))' \
        --view threads
}
