#!/usr/bin/env bats
# Code from JIT compilers.
# shellcheck disable=SC2016
load helpers

@test "node's stacks pass through JavaScript and native frames" {
    command -v node >/dev/null || skip "needs node"
    pid=$(record node --perf-basic-prof --interpreted-frames-native-stack "$WORKLOADS/sorter.js")
    rm "/tmp/perf-$pid.map"
    share_of_stacks '^node;_start;.*node::Start.*sorter\.js:.*Json.*sorter\.js:[29][^0-9]' 50
    check_holds '.complete_stacks >= 0.995'
    report_holds 'any(.rows[]; .module == "[jit]" and .names == "perf map")' --view modules
}

@test "a jitdump gives a reused address the name of its time" {
    need_x86
    compile jit.c jit
    record ./jit dump
    share_of_stacks '^jit;_start;.*;main;run;first ' 30 36
    share_of_stacks '^jit;_start;.*;main;run;second ' 62 70
}

@test "what a parent compiles after a fork does not rename its child's code" {
    need_x86
    compile jit.c jit
    record ./jit dump fork
    share_of_stacks ';main;run;first ' 45 55
    share_of_stacks ';main;run;second ' 45 55
}

@test "a perf map has no times, so a reused address gets both names" {
    need_x86
    compile jit.c jit
    map=$(record ./jit map)
    rm "$map"
    share_of_stacks ';run;\[one of: first \| second\] ' 95
}

@test "a FIFO or a link in place of the map, or a damaged one, costs only those names" {
    need_x86
    compile jit.c jit
    echo '0 ffffff secret' >elsewhere
    for plant in 'mkfifo $0' "ln -s $PWD/elsewhere \$0" 'head -c 99999 /dev/urandom >$0'; do
        record bash -c 'map=/tmp/perf-$$.map; echo $map >planted; sh -c "$0" $map
            ln -sf /dev/null jit-$$.dump; exec ./jit dump' "$plant"
        rm "$(<planted)"
        share_of_stacks '^jit;_start;.*;main;run;\[jit\]\+0x' 90
    done
    record bash -c 'echo /tmp/perf-$$.map >planted; mkfifo /tmp/perf-$$.map
        ln -sf /dev/null jit-$$.dump; exec ./jit dump'
    rm "$(<planted)"
    report_holds '.rows[0].tried | contains(".map: not a regular file")' --view modules
    check_holds 'finding("symbols-missing").message | contains("perf map was refused: not a regular file")'
}

@test "a map past the limit is named as the cause" {
    need_x86
    compile jit.c jit
    record bash -c 'echo /tmp/perf-$$.map >planted; yes 1 1 x | head -n 4200000 >/tmp/perf-$$.map
        ln -sf /dev/null jit-$$.dump; exec ./jit dump'
    rm "$(<planted)"
    check_holds 'finding("symbols-missing").message | contains("only 4 million entries")'
}

@test "a forked child has its parent's names and its own" {
    need_x86
    compile jit_changes.c changes
    record ./changes fork | xargs rm -f
    share_of_stacks ';main;run;old ' 28 38
    share_of_stacks ';main;run;new ' 60 72
}

@test "a map that is written anew, or replaced, adds to its earlier entries" {
    need_x86
    compile jit_changes.c changes
    for change in rewrite replace; do
        record ./changes "$change" | xargs rm -f
        share_of_stacks ';main;run;old ' 28 38
        share_of_stacks ';main;run;new ' 60 72
    done
}

@test "a jitdump that its runtime holds back is named as the cause" {
    need_x86
    compile jit.c jit
    record sh -c './jit dump & until [ -e jit-$!.dump ]; do sleep 0.01; done; sleep 0.15; kill $!'
    report_holds 'finding("symbols-missing") | (.message | contains("had not written out"))
                  and (.remedy | contains("--perf-basic-prof"))'
    strip jit
    record sh -c './jit dump & until [ -e jit-$!.dump ]; do sleep 0.01; done; sleep 0.15; kill $!'
    report_holds 'finding("symbols-missing").remedy | contains("--perf-basic-prof") and contains("--symbol-path")'
}
