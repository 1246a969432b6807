#!/usr/bin/env bats
# Code from JIT compilers.
# shellcheck disable=SC2016
load helpers

@test "node's stacks pass through JavaScript and native frames" {
    command -v node >/dev/null || skip "needs node"
    pid=$(record --no-runtimes node --perf-basic-prof --interpreted-frames-native-stack "$WORKLOADS/sorter.js")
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

@test "stacks pass through a stub without a frame pointer, and unnamed code is one row for its region" {
    need_x86
    compile jit_frames.c frames
    record ./frames stub
    share_of_stacks '^frames;_start;.*;main;enter;\[jit\]\+0x[0-9a-f]+000;work ' 90
    report_holds '[.rows[] | select(.module == "[jit]")] | length == 1'
}

@test "a stub does not hide its caller where other code keeps frame pointers" {
    need_x86
    compile jit_frames.c frames -fno-omit-frame-pointer
    record ./frames stub
    share_of_stacks ';main;enter;\[jit\][^;]*;work ' 90
}

@test "a jitdump's unwind tables lead through code without a frame pointer, at a reused address" {
    need_x86
    compile jit_frames.c frames
    record ./frames tables
    share_of_stacks '^frames;_start;.*;main;take_turns[^;]*;enter;first;work ' 44 56
    share_of_stacks '^frames;_start;.*;main;take_turns[^;]*;enter;second;work ' 44 56
}

@test "empty or wrong unwind tables do not spoil stacks that have frame pointers" {
    need_x86
    compile jit_frames.c frames
    record ./frames wrong
    for name in empty wrong astray; do
        share_of_stacks "^frames;_start;.*;main;mislead[^;]*;enter;$name;work " 27 39
    done
}

@test "a jitdump gives each address the file and line of its time, also with V8's faults and --keep" {
    need_x86
    compile jit_frames.c frames
    for options in './frames lines' './frames v8' '--keep 10s ./frames lines'; do
        # shellcheck disable=SC2086
        record $options
        report_holds '[.rows[:2][] | select(.self_share > 0.4) | "\(.file):\(.line)"] | sort
                      == ["a.src:12", "b.src:22"]' --view lines
    done
}

@test "node's jitdump gives lines of the script" {
    command -v node >/dev/null || skip "needs node"
    echo 'function hot(sum) {
        for (let i = 0; i < 1e5; i++) sum = (sum * 31 + i) % 1000003;
        return sum;
    }
    for (let i = 0; i < 500; i++) hot(i);' >hot.js
    record --no-runtimes node --perf-prof hot.js
    report_holds '.rows[0] | (.file | endswith("/hot.js")) and .line == 2' --view lines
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
