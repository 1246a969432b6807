/* Spins where the unwind information takes a pushed zero for the return address. For x86-64. */
__asm__(".text; .globl misdescribed; .type misdescribed, @function\n"
        "misdescribed: .cfi_startproc; push $0\n"
        "1: dec %rdi; jnz 1b; pop %rax; ret\n"
        ".cfi_endproc; .size misdescribed, . - misdescribed");
void misdescribed(long rounds);

int main(void)
{
    misdescribed(500000000);
    return 0;
}
