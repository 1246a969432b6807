/* Hand-written x86-64 without unwind information, or with information that is wrong. With an
 * argument, it runs code whose frame nothing tells. */
#include "spin.h"

void aligns(long steps);
void lies(long steps);
void jumps(long steps);
void baffles(long steps, long bytes);

/* The first keeps its old SP on the aligned stack, and has a helper without a frame. */
__asm__(
    ".text\n.type helper, @function\n"
    "helper: mov $64, %ecx; 1: dec %ecx; jnz 1b; ret\n"
    ".size helper, . - helper\n.type aligns, @function\n"
    "aligns: push %rbp; push %rbx; mov %rsp, %rax; and $-64, %rsp; sub $128, %rsp\n"
    "mov %rax, 120(%rsp); xor %ebp, %ebp; xor %eax, %eax\n"
    "1: call helper; sub $64, %rdi; jg 1b\n"
    "mov 120(%rsp), %rsp; pop %rbx; pop %rbp; ret\n"
    ".size aligns, . - aligns\n.type lies, @function\n"
    "lies: .cfi_startproc; lea aligns+1(%rip), %rax; push %rax\n"
    "1: dec %rdi; jnz 1b; pop %rax; ret; .cfi_endproc\n"
    ".size lies, . - lies\n.type counts, @function\n"
    "counts: .cfi_startproc; 1: dec %rdi; jnz 1b; ret; .cfi_endproc\n"
    ".size counts, . - counts\n.type jumps, @function\n"
    "jumps: .cfi_startproc; lea 1f(%rip), %rax; push %rax; .cfi_adjust_cfa_offset 8; jmp counts\n"
    "1: .cfi_adjust_cfa_offset -8; ret; .cfi_endproc\n"
    ".size jumps, . - jumps\n.type baffles, @function\n"
    "baffles: push %rbp; xor %ebp, %ebp; sub %rsi, %rsp\n"
    "1: dec %rdi; jnz 1b; add %rsi, %rsp; pop %rbp; ret\n"
    ".size baffles, . - baffles\n");

OWN_FRAME static void middle(long steps)
{
    aligns(steps);
    lies(steps);
    jumps(steps);
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    argc > 1 ? baffles(600000000, 64) : middle(300000000L * argc);
    return 0;
}
