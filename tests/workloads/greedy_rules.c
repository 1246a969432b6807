/* Spins in functions whose unwind rules take gigabytes to read, and then in a sound one. x86-64. */
#include "spin.h"

#define REPEATING_RULE(name, times, bytes)                                                         \
    __asm__(".text; .globl " #name "; .type " #name ", @function\n" #name                          \
            ": .cfi_startproc; .rept " #times "; .cfi_escape " bytes "; .endr\n"                   \
            "1: dec %rdi; jnz 1b; ret; .cfi_endproc; .size " #name ", . - " #name);                \
    void name(long rounds)

#define TEN_TIMES(x) x "," x "," x "," x "," x "," x "," x "," x "," x "," x

/* Register 100,000,000 is undefined. */
REPEATING_RULE(wide, 1, "0x07, 0x80, 0xc2, 0xd7, 0x2f");
/* The state is saved three million times. */
REPEATING_RULE(remembering, 30000, TEN_TIMES(TEN_TIMES("0x0a")));

OWN_FRAME static void sound(void)
{
    spin(0.2);
}

int main(void)
{
    wide(200000000);
    remembering(200000000);
    sound();
    return 0;
}
