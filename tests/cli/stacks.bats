#!/usr/bin/env bats
# Stacks reach their root, or say why not.
load helpers

agrees_with_libunwind() {
    "$TRUECYCLE_BUILD/tests/bench/unwind_compare" "$@" |
        holds '.samples > 300 and .different == 0 and .equal > 0.9 * .samples
            and .libunwind_frames > 5 * .samples'
}

@test "99 % of python3's stacks reach their root" {
    record -F 997 /usr/bin/python3 "$WORKLOADS/interpreter.py" 1.5
    check_holds '.complete_stacks >= 0.99 and .samples > 1000'
    share_of_stacks '^python3;_start;.*;(Py_BytesMain|<module>)[; ]' 98
}

@test "99 % of g++'s stacks reach their root" {
    record g++ -O2 -c "$WORKLOADS/templates.cpp"
    check_holds '.complete_stacks >= 0.99 and .samples > 500'
    share_of_stacks '^cc1plus;_start;.*;toplev::main;' 90
}

@test "99 % of stacks 200 frames of 256 bytes deep reach their root" {
    compile recursion.c recursion
    record ./recursion 200 1
    check_holds '.complete_stacks >= 0.99'
    share_of_stacks "^recursion;_start;.*;main$(printf ';descend%.0s' {1..200});spin" 98
}

@test "a stack that matches the last one up to its outer frames gets its own" {
    compile twins.c twins
    agrees_with_libunwind ./twins
    record ./twins
    share_of_stacks ';main;younger;descend;' 17 33
}

@test "a stack deeper than the copy keeps its leaf end under a frame that says so" {
    compile recursion.c recursion
    record ./recursion 400 0.3
    share_of_stacks '^recursion;\[truncated: stack deeper than 64 KB\];descend;.*;spin_\[i\]' 95
    run -3 truecycle check
    check_holds '.verdict == "degraded" and finding("stacks-truncated").share > 0.95'
    truecycle check --allow stacks-truncated
}

@test "code whose frame nothing tells ends its stack, and is named as the cause" {
    need_x86
    compile assembly.c busy
    record ./busy baffle
    share_of_stacks '^busy;\[broken: no unwind information\];baffles' 95
    check_holds 'finding("stacks-broken").message | contains("most stop in busy")'
}

@test "signal handlers, realigned frames and untouched pages are passed" {
    compile odd_frames.c odd
    record ./odd
    share_of_stacks '^odd;_start;.*;main;interrupted;.*;handler;leaf' 30 36
    share_of_stacks '^odd;_start;.*;main;realigned;leaf' 30 36
    share_of_stacks '^odd;_start;.*;main;above_untouched_pages;leaf' 20 36
}

@test "a static program, which has no table for libunwind, is unwound too" {
    compile odd_frames.c odd -static
    record ./odd
    share_of_stacks '^odd;_start;.*;main;interrupted;.*;handler;leaf' 30 36
}

@test "the cached walk agrees with plain libunwind on python3" {
    agrees_with_libunwind /usr/bin/python3 "$WORKLOADS/interpreter.py" 0.7
}

@test "the cached walk agrees with plain libunwind on g++" {
    agrees_with_libunwind g++ -O2 -fsyntax-only "$WORKLOADS/templates.cpp"
}

@test "the cached walk agrees with plain libunwind on deep and on odd frames" {
    compile recursion.c recursion
    compile odd_frames.c odd
    agrees_with_libunwind sh -c './recursion 200 0.3; ./odd'
}
