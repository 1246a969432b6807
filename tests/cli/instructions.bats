#!/usr/bin/env bats
# report --view instructions
# shellcheck disable=SC2016
load helpers

instructions_hold() {
    report_holds "$1" --view instructions --function "$2" "${@:3}"
}

# objdump_offsets FILE FUNCTION: as a JSON array.
objdump_offsets() {
    objdump -d --no-show-raw-insn --disassemble="$2" "$1" | sed -n 's/^ *\([0-9a-f]*\):\t.*/"0x\1"/p' | jq -sc .
}

@test "a function's instructions are objdump's, and add up to its time, after the program is gone" {
    compile chaser.c chaser
    record ./chaser
    offsets=$(objdump_offsets chaser chase)
    rm chaser
    share=$(truecycle report --json --no-inline --function chase | jq '.rows[0].self_share')
    instructions_hold "[.rows[].offset] == $offsets and ([.rows[].self_share] | add | near($share; 0.0001))" chase
    instructions_hold 'all(.rows[]; .file | test("chaser.c|spin.h")) and any(.rows[]; .source // "" | contains("node->next"))
        and any(.rows[]; .target == "puts@plt") and any(.rows[]; .inlined_from == "weigh")' chase
    instructions_hold 'all(.rows[]; .inlined_from == "weigh")' weigh
}

@test "loops are marked, and so is the load behind which the samples land" {
    need_x86
    compile chaser.c chaser
    record ./chaser
    instructions_hold '([.rows[] | select(.starts_loop)] | length) == 2
        and (.rows | max_by(.samples) | .loop_depth == 2 and .skid) and .rows[0].loop_depth == 0' chase
    run -0 truecycle report --view instructions --function chase
    [[ $output == *'^'*'the likely cause'* && $output == *'sum += weigh(node->value);'* ]]
}

@test "an inlined function is listed with the caller's instruction to which its samples skid" {
    need_x86
    cc -O2 -g -x c -o divider - <<'END'
static inline void divide(void) { __asm__ volatile(".rept 12; imul %%rax, %%rax; .endr; xor %%edx, %%edx; div %0" :: "r"(3L) : "rax", "rdx"); }
int main(void) { for (long i = 0; i < 20000000; i++) { divide(); __asm__ volatile("nop"); } }
END
    record ./divider
    instructions_hold '.rows[-1] | .instruction == "nop" and .skid' divide
}

@test "each sampled event has its column" {
    compile chaser.c chaser
    record -F 4999 -e page-faults:period=1 ./chaser
    instructions_hold '.rows | max_by(.page_faults_share) | .page_faults_share > 0.9 and (.source | contains("nodes[at].next"))' main
}

@test "vector instructions that Capstone does not know leave the rest in step" {
    need_x86
    cat >vectors.c <<'END'
__attribute__((noipa)) void work(volatile long rounds) {
    if (rounds < 0)
        __asm__ volatile("vpcmpltub 64(%rdi,%rsi), %ymm17, %k1; kmovd %k1, %eax; vpdpbusd 0x1234(%rip), %zmm1, %zmm2;"
                         "vpternlogd $254, %ymm17, %ymm18, %ymm19; vzeroupper; vpsrld $3, %zmm1, %zmm2; kortestq %k0, %k1");
    while (rounds--) continue;
}
int main(void) { work(300000000); }
END
    cc -O1 vectors.c -o vectors
    record ./vectors
    instructions_hold "[.rows[].offset] == $(objdump_offsets vectors work)" work
}

@test "of a large function only the hot pieces are kept, also without symbols" {
    need_x86
    cat >large.c <<'END'
__attribute__((noipa)) void work(volatile long rounds) {
    __asm__ volatile(".rept 20000; addq $1000, %%rax; .endr" ::: "rax");
    while (rounds--) continue;
}
int main(void) { work(300000000); }
END
    cc -O1 -s large.c -o large
    record ./large
    instructions_hold '(.rows | length < 400) and .rows[0].follows_gap
        and all(.rows[] | select(.loop_depth == 0 and .samples == 0).instruction; test("^(addq +.0x3e8|ret|mov)"))
        and ([.rows[].self_share] | add > 0.8)' "$(truecycle report --json | jq -r '.rows[0].function')"
}

@test "a function without code says why, and --no-code keeps none" {
    compile chaser.c chaser
    record --no-code ./chaser
    run -1 truecycle report --view instructions --function chase
    [[ $output == *'no instructions of chase: it holds no machine code at all'* ]]
    run -1 truecycle report --view instructions --function __libc_start_main
    [[ $output == *'no sample of this source has it as the innermost'* ]]
}

@test "--keep keeps the code that was written before its window" {
    compile busy.c busy
    record --keep 300ms ./busy 1
    instructions_hold '[.rows[].self_share] | add > 0.8' busy
}

@test "the page opens no source file unless it is asked to" {
    compile chaser.c chaser
    record ./chaser
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 # which cannot be done under strace
    strace -fo plain.log -e trace=file truecycle export -o plain.html
    strace -fo with.log -e trace=file truecycle export -o with.html --with-source
    grep -q 'chaser\.c' with.log
    run -1 grep 'chaser\.c' plain.log
}

@test "a line break in a file's name does not start a line of the report" {
    printf '%s\n' '#line 1 "a\nVerdict  fine"' 'int main(void) { for (volatile long i = 0; i < 200000000; i++); }' >odd.c
    cc -O1 -g odd.c -o odd
    record ./odd
    run -0 truecycle report --view instructions --function main
    [[ $output == *'Verdict  fine: the source'* && $output != *$'\nVerdict  fine'* ]]
}
