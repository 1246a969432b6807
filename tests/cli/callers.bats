#!/usr/bin/env bats
# Stacks through code without unwind tables, across other stacks, and of 32-bit programs.
load helpers

NO_TABLES=(-fno-asynchronous-unwind-tables -fno-unwind-tables -g0)

# At every instruction that the main thread runs, the walk must give the calls that were really made.
is_right_at_each_step() {
    "$TRUECYCLE_BUILD/tests/bench/single_step" 1 40000 "$@" 2>faults.txt |
        holds '.compared > 30000 and .wrong == 0 and .whole / .steps > 0.995'
}

@test "a stripped static musl program has whole stacks, and no false caller at any instruction" {
    need_x86
    musl-gcc -O2 -static -s "${NO_TABLES[@]}" "$WORKLOADS/libc_tour.c" -o tour
    is_right_at_each_step ./tour
    record ./tour 0.5
    check_holds '.complete_stacks > 0.98 and finding("stacks-broken") == null'
}

@test "so has glibc, once its tables are taken away" {
    need_x86
    compile libc_tour.c whole -static -lm
    objcopy -R .eh_frame -R .eh_frame_hdr -R .debug_frame whole tour
    is_right_at_each_step ./tour
}

@test "a dynamic musl program's stacks end at its entry and at its threads' starts" {
    musl-gcc -O2 "$WORKLOADS/libc_tour.c" -o tour
    record ./tour 0.5
    check_holds '.complete_stacks > 0.98'
    share_of_stacks '^tour;_start;[^[]*main;' 20
}

@test "a 32-bit process has whole stacks, through the vDSO and a signal too" {
    need_x86
    compile libc_tour.c tour -m32 -lm -idirafter /usr/include/x86_64-linux-gnu
    ./tour || skip "this kernel runs no 32-bit programs"
    is_right_at_each_step ./tour
    record ./tour 0.5
    check_holds '.complete_stacks > 0.98'
    share_of_stacks ';keep_touring;tour' 80

    compile odd_frames.c odd -m32 -idirafter /usr/include/x86_64-linux-gnu
    record ./odd
    share_of_stacks '^odd;_start;.*;main;interrupted;.*;handler;leaf' 30 36
}

@test "assembly that aligns its stack, calls without a frame, or has wrong rules, gets its true callers" {
    need_x86
    compile assembly.c assembly
    record ./assembly
    share_of_stacks '^assembly;_start;.*;main;middle;(aligns|aligns;helper|lies|jumps;counts)[; ]' 97
    share_of_stacks ';lies[; ]' 10
    share_of_stacks ';aligns;lies' 0 0
}

@test ".debug_frame is read from a separate debug file" {
    need_x86
    # Only the tables tell that this function is the outermost.
    echo '.cfi_sections .debug_frame; .globl spin; .type spin, @function
        spin: .cfi_startproc; .cfi_undefined rip; 1: dec %rdi; jnz 1b; ret; .cfi_endproc; .size spin, . - spin' >spin.s
    echo 'void spin(long); int main(void) { spin(500000000); return 0; }' >main.c
    cc -g main.c spin.s -z noexecstack -o spin
    objcopy --only-keep-debug --compress-debug-sections=zstd spin spin.debug
    objcopy --strip-all --add-gnu-debuglink=spin.debug spin
    record ./spin
    share_of_stacks '^spin;spin[; ]' 95
}

@test "frame pointers lead beyond the copy: up a deep stack, off a signal stack, and off a runtime's own" {
    need_x86
    compile other_stacks.c stacks -fno-omit-frame-pointer
    for way in 'deep:deep;deep;deep;deep;deep;deep;' 'signal:interrupted;[^;]*;handler;' 'switch:on_stack;coroutine;'; do
        record ./stacks "${way%%:*}"
        share_of_stacks "^stacks;[^[]*;main;middle;${way#*:}work" 70
        check_holds '.complete_stacks > 0.98'
    done
}

@test "without frame pointers, the callers on another stack stay marked as missing" {
    need_x86
    compile other_stacks.c stacks
    record ./stacks switch
    share_of_stacks '^stacks;.truncated: called from another stack.;middle;on_stack;coroutine;work' 95
}

@test "a call that never returns is no root" {
    echo '__attribute__((noinline, noreturn)) void last(char *p) { for (volatile int i = 0; i < 100000000; i++) continue; __builtin_exit(0); }
        __attribute__((noinline)) void large(void) { char bytes[100000]; __builtin_memset(bytes, 1, sizeof(bytes)); last(bytes); __builtin_trap(); }
        int main(void) { large(); }' >last.c
    cc -O2 "${NO_TABLES[@]}" last.c -o last
    record ./last
    share_of_stacks '^last;large' 0 0
    share_of_stacks ';large;last' 80
}

@test "a coroutine's or a fiber's first function is a root" {
    need_x86
    compile other_stacks.c stacks
    for way in coroutine fiber; do
        record ./stacks $way
        share_of_stacks "^stacks;$way;work" 95
        check_holds '.verdict == "good"'
    done
}
