#!/usr/bin/env bats
# Java's methods by name. TRUECYCLE_JAVA chooses the JDK.
load helpers

JAVA=${TRUECYCLE_JAVA:-java}
MAIN='JavaCalls::call_helper;Methods\.main;'

setup_file() {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
    CLASSPATH=$(mktemp -d /tmp/truecycle-test.XXXXXX)
    chmod 755 "$CLASSPATH"
    export CLASSPATH
    "${JAVA}c" -J-XX:TieredStopAtLevel=1 -d "$CLASSPATH" "$WORKLOADS/Methods.java"
}

teardown_file() {
    rm -rf "$CLASSPATH"
}

line_of() {
    grep -n "// $1\$" "$WORKLOADS/Methods.java" | cut -d: -f1
}

# among SOME PATTERN LEAST [MOST]: of the samples whose stacks match SOME, in percent. So the work
# of the JVM's start and of its compilers does not count. Marks of inlining are left out.
among() {
    truecycle export --format folded 2>/dev/null | sed 's/_\[i\]//g' >stacks.folded
    SOME=$1 PATTERN=$2 awk -v least="$3" -v most="${4:-100}" '
        $0 ~ ENVIRON["SOME"] { all += $NF; if ($0 ~ ENVIRON["PATTERN"]) found += $NF; else print }
        END { print found + 0 " of " all + 0 " match " ENVIRON["PATTERN"]
              exit all < 20 || 100 * found < least * all || 100 * found > most * all }' stacks.folded
}

# spins_under CALLERS: whatever is known to run spin() has all its callers, and no others.
spins_under() {
    among 'Methods\.(spin|work)' "^java;[^[]*$1Methods\\.split;Methods\\.work\\(" 98
}

# has_line FUNCTION COMMENT: most of its own samples are at the line with that comment.
has_line() {
    report_holds "[.rows[] | select(.function == \"$1\")] | (map(.samples) | add) * 0.8 <
        (map(select(.file == \"Methods.java\" and .line == $(line_of "$2")).samples) | add)" --view lines
}

@test "interpreted methods have their lines and callers, and overloads are told apart" {
    record -- "$JAVA" -Xint Methods split 500
    spins_under "$MAIN"
    has_line Methods.spin spins
    among 'Methods\.spin' 'Methods\.work\(long\);' 55 92
    among 'Methods\.spin' 'Methods\.work\(long, String\[\]\);' 8 45
    check_holds 'finding("java-approximate") | .severity == "note" and (.remedy | contains("DebugNonSafepoints"))'
}

@test "compiled and inlined methods have their lines and callers" {
    record -- "$JAVA" -Xbatch Methods inlined 600
    among 'Methods\.spin' "$MAIN"'Methods\.inlined;(Methods\.split;)?Methods\.work\([^;]*;Methods\.spin' 99
    has_line Methods.spin spins
    share_of_stacks 'Methods\.spin_\[i\]' 30
}

@test "work in front of an inlined loop does not count for that loop's method" {
    record -- "$JAVA" -Xbatch Methods divide 400
    among 'Methods\.divideOften' 'Methods\.hop' 0 35
}

@test "code that is mostly prologues and stubs skips no caller, and its lambdas have no addresses" {
    record -F 4000 -- "$JAVA" -Xbatch -XX:-Inline Methods calls 500
    among 'Methods\.(calls|outer|middle|inner|lambda.static)' \
        "$MAIN"'Methods\.calls(;Methods\.outer(;Methods\.middle(;Methods\.inner(;Methods..Lambda\.applyAsLong(;Methods\.lambda.static.[0-9])?)?)?)?)?(;\[JVM[^;]*)?(;[^;.]*)* [0-9]+$' 99
    among 'Methods\.calls' 'Methods\.inner' 20
}

@test "intrinsics and method handles are under their callers" {
    record -- "$JAVA" Methods stubs 700
    among 'Methods\.stubs|JVM intrinsic stub\] ' "${MAIN}Methods\\.stubs" 97
    among 'Methods\.stubs' 'JVM intrinsic stub' 3
}

@test "a stack leads through the runtime's call of a method" {
    record -- "$JAVA" Methods upcall 300
    spins_under "$MAIN"'[^.]*;JavaCalls::call_helper;Methods.Initialized\.<clinit>;'
}

@test "a frame whose compiled code was given up keeps its inlined methods and its callers" {
    record -- "$JAVA" -Xbatch -XX:-UseOnStackReplacement -XX:CompileCommand=quiet \
        '-XX:CompileCommand=dontinline,Methods::changeIf' Methods deoptimised 700
    spins_under "$MAIN"'Methods\.deoptimised;Methods\.hopeful;Methods\.hope;Methods\.changeIf;'
}

@test "a class that takes the memory of an unloaded one has its own name" {
    local mode
    for mode in -Xint -Xbatch; do
        record -- "$JAVA" "$mode" -XX:+UseSerialGC Methods unloaded 500
        among 'Twin.\.run' 'runB;Methods.TwinB|runC;Methods.TwinC' 99
    done
}

@test "a virtual thread's stack is whole only with the frames that are in the heap" {
    "$JAVA" -version 2>&1 | grep 'version "2[1-9]' || skip "needs a newer version, which ./dev runtimes-test brings"
    record -- "$JAVA" Methods virtual 400
    among 'Methods\.spin' "^java;.broken[^;]*;.JVM virtual thread|Continuation.enter;.*;$(printf 'Methods.nest;%.0s' {0..50})" 99
}

@test "a JVM that starts while its tables are being read is not refused" {
    compile slow_peek.c slow_peek.so -shared -fPIC
    for _ in 1 2; do
        ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 LD_PRELOAD=$PWD/slow_peek.so \
            record -- "$JAVA" Methods split 300
        check_holds 'finding("script-unnamed") == null'
        report_holds 'row("Methods.main").total_s > 0.1'
    done
}

@test "a JVM that is running already is read" {
    "$JAVA" Methods split 5000 >output 3>&- &
    wait_until grep started output
    record -p $! --duration 400ms
    kill $!
    spins_under "$MAIN"
}

# waits_for_locks: each monitor is one lock, with its waiters under their method.
waits_for_locks() {
    local method
    for method in enterFirst enterSecond; do
        report_holds "[.rows[] | select(any(.waiters[]; .stack | test(\"Thread.run;.*;Methods.$method;\")))][0] |
            .kind == \"lock\" and .addresses == 1 and .wait_s > 0.3 and
            all(.waiters[]; .stack | test(\"Thread.run;.*;Methods.$method;[^[]\"))" --view locks
    done
    report_holds 'any(.rows[]; .kind == "lock" and .wait_s > 0.1 and (.stack | contains("Methods.takeLock;")))' --view waits
    report_holds 'all(.rows[] | select(.wait_s > 0.05 and (.stack | contains("Thread.sleep"))); .kind == "sleep")' --view waits
}

@test "a contended monitor is one lock, under the method that waits" {
    need_kernel_access
    record --waits -- "$JAVA" Methods contend 500
    waits_for_locks
}

@test "so it is without privileges, where a waiting thread's registers are unknown" {
    need_paranoid_2
    unprivileged ./truecycle record -q --waits -- "$JAVA" -XX:-UsePerfData Methods contend 500
    waits_for_locks
}

@test "the ptrace backend shows the same methods and monitors" {
    record --backend ptrace -- "$JAVA" Methods split 300
    spins_under "$MAIN"
    record --backend ptrace --waits -- "$JAVA" Methods contend 500
    waits_for_locks
}

@test "without the reader, a stack through Java code does not count as whole" {
    record --no-runtimes -- "$JAVA" Methods split 300
    among ';(\[jit\]|0x)[^;]* [0-9]+$' '^java;\[broken' 100
}
