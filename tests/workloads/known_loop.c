/* known_loop MILLIONS: runs that many million instructions, and few others. */
#include <stdlib.h>

int main(int argc, char **argv)
{
    unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) * 500000 : 1;
#ifdef __aarch64__
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
    __asm__ volatile("1: sub $1, %0; jnz 1b" : "+r"(rounds) : : "cc");
#endif
    return 0;
}
