#!/usr/bin/env bats
# Frames get their own name or none, and the trace keeps it.
# shellcheck disable=SC2016
load helpers

split_off_debug_file() {
    objcopy --only-keep-debug busy busy.debug
    objcopy --strip-all --add-gnu-debuglink=busy.debug busy
}

@test "a trace reports the same after its program is rebuilt or deleted" {
    compile busy.c busy
    record ./busy
    truecycle report --view lines >before
    grep -q 'spin\.h:[0-9]' before
    compile recursion.c busy
    truecycle report --view lines | cmp - before
    rm busy
    truecycle report --view lines | cmp - before
}

@test "a program that is replaced during the recording keeps both sets of names" {
    compile busy.c busy -DBUSY=first_build -Wl,--build-id=none
    compile busy.c other -DBUSY=second_build -Wl,--build-id=none
    record sh -c './busy 0.6; cp other busy; ./busy; rm busy'
    report_holds '(row("first_build").total_share | near(0.66; 0.05))
        and (row("second_build").total_share | near(0.33; 0.05))'
}

@test "unnamed code is reported also under a deep stack of named frames" {
    echo 'static void __attribute__((noinline)) hidden(void) { for (volatile long i = 0; i < 200000000; i++); }
        int down(int n) { volatile int kept = n; if (n) down(n - 1); else hidden(); return kept; }
        int main(void) { return down(900) - 900; }' >deep.c
    cc -O0 -rdynamic -s deep.c -o deep
    record ./deep
    check_holds '.named_frames > 0.995 and (finding("symbols-missing").message | test("(9[0-9]|100)[.0-9]* % of the samples"))'
}

@test "stripped code is grouped by function, never under its neighbour's name" {
    compile busy.c busy -rdynamic
    start=$(nm busy | awk '$3 == "busy" { sub(/^0+/, "", $1); print $1 }')
    strip busy
    record ./busy
    report_holds ".rows[0].function == \"busy+0x$start\" and .rows[0].self_share > 0.9
        and row(\"work\").self_share == 0 and row(\"work\").total_share > 0.9
        and (finding(\"symbols-missing\").message | contains(\"in busy (stripped\"))"
    check_holds '.verdict == "degraded" and .named_frames < 0.9'
}

@test "a debug file is found by its link, with or without a build id" {
    for kind in sha1 none; do
        compile busy.c busy -Wl,--build-id=$kind
        split_off_debug_file
        record ./busy
        share_of_stacks ';main;work;busy;spin_\[i\]' 95
    done
}

@test "a debug file of another build is not used" {
    for kind in sha1 none; do
        compile busy.c busy -Wl,--build-id=$kind
        split_off_debug_file
        compile busy.c busy.debug -DBUSY=impostor -Wl,--build-id=$kind
        record ./busy
        share_of_stacks ';busy\+0x[0-9a-f]+' 95
        share_of_stacks 'impostor' 0 0
    done
}

@test "a debug file is found by its build id" {
    need_mount_namespace
    compile busy.c busy -Wl,--build-id=0xabcdef0123456789
    mkdir -p lib/debug/.build-id/ab work
    objcopy --only-keep-debug busy lib/debug/.build-id/ab/cdef0123456789.debug
    strip busy
    unshare -m mount -t overlay overlay -o lowerdir=lib:/usr/lib /usr/lib || skip "needs overlayfs"
    unshare -m sh -c 'mount -t overlay overlay -o lowerdir=lib:/usr/lib /usr/lib &&
        truecycle record -q ./busy'
    report_holds '.rows[0] | .names == "dwarf" and .build_id == "abcdef0123456789"' --view modules
    share_of_stacks ';main;work;busy;spin_\[i\]' 95
}

@test "a program that is overwritten right after its run keeps its own names" {
    compile busy.c busy -DBUSY=really_ran
    compile busy.c other -DBUSY=never_ran
    record sh -c './busy 0.15; cp other busy; sleep 0.4'
    report_holds 'row("really_ran").total_share > 0.8 and row("never_ran") == {}'
}

@test "a large one that is only touched keeps its names" {
    compile busy.c busy
    truncate -s 5M busy
    record sh -c './busy 0.6 & sleep 0.05; touch busy; wait'
    report_holds 'any(.rows[]; .module == "busy" and .names == "dwarf")' --view modules
    share_of_stacks ';main;work;busy' 90
}

@test "a large one that is overwritten loses its names, and takes no others" {
    compile busy.c busy -DBUSY=really_ran
    compile busy.c other -DBUSY=never_ran
    truncate -s 5M busy other
    record sh -c './busy 0.15; cp other busy; sleep 0.4'
    report_holds 'row("never_ran") == {}'
}

@test "namesakes and lambdas get a row each, and one function never two" {
    compile namesakes.cpp second.o -c -DSECOND_FILE
    compile namesakes.cpp namesakes second.o
    record ./namesakes
    report_holds 'def shares($part): [.rows[] | select(.function | contains($part))
                                      | .total_share * 6 | round];
        shares("helper (namesakes.cpp)") == [1] and shares("helper (second.cpp)") == [1]
        and shares("{lambda") == [1, 1] and shares("::open") == [2]'
}
