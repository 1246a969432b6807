/* Spins in functions whose unwind rules hang or crash libunwind, and then in a sound one. x86-64.
 */
#include "spin.h"

#define WITH_RULE(name, bytes)                                                                     \
    __asm__(".text; .globl " #name "; .type " #name ", @function\n" #name                          \
            ": .cfi_startproc; .cfi_escape " bytes "\n"                                            \
            "1: dec %rdi; jnz 1b; ret; .cfi_endproc; .size " #name ", . - " #name);                \
    void name(long rounds)

/* The CFA is an expression that jumps to itself. */
WITH_RULE(endless, "0x0f, 3, 0x2f, 0xfd, 0xff");
/* The frame pointer is in register 268,435,455. */
WITH_RULE(far_register, "0x09, 6, 0xff, 0xff, 0xff, 0x7f");
/* The CFA is the smallest integer divided by -1. */
WITH_RULE(overflowing, "0x0f, 12, 0x0e, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x09, 0xff, 0x1b");

OWN_FRAME static void sound(void)
{
    spin(0.1);
}

int main(void)
{
    endless(200000000);
    far_register(200000000);
    overflowing(200000000);
    sound();
    return 0;
}
