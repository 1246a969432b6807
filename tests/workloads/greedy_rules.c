/*
 * Spins in functions whose unwind rules take far more memory to read than to store. A macro chooses
 * which kind. x86-64.
 */
#include "spin.h"

/* Defines `count` functions, and a table of them. `n` counts all repetitions of the rule. */
#define FUNCTIONS(count, times, rule)                                                              \
    __asm__(".set n, 0; .data; table: .rept " #count "; .quad 1f; .text\n"                         \
            "1: .cfi_startproc; .rept " #times "; .set n, n + 1;" rule "; .endr\n"                 \
            "2: dec %rdi; jnz 2b; ret; .skip " #times "; .cfi_endproc; .data; .endr; .text");      \
    extern void (*table[count])(long rounds)

#define TEN_TIMES(x) x "," x "," x "," x "," x "," x "," x "," x "," x "," x

#if defined(FAR_REGISTER)
FUNCTIONS(1, 1, ".cfi_undefined 100000000");
#elif defined(FAR_REGISTERS_THAT_ARE_KEPT)
FUNCTIONS(20, 1, ".cfi_undefined 1500000 + n");
#elif defined(SAVED_STATES)
FUNCTIONS(1, 30000, ".cfi_escape " TEN_TIMES(TEN_TIMES("0x0a")));
#elif defined(DISTINCT_ROWS) /* a new offset of the CFA for each byte of code */
FUNCTIONS(30, 48000, ".cfi_escape 0x0e, n & 127 | 128, n >> 7 & 127 | 128, n >> 14, 0x41");
#else
FUNCTIONS(1, 1, ".cfi_undefined 100");
#endif

int main(void)
{
    for (size_t i = 0; i < sizeof(table) / sizeof(table[0]); i++)
        table[i](30000000);
    return 0;
}
