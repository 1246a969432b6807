/*
 * phases ROUNDS LOOP CALLS: in each round, runs LOOP instructions of its own, and then makes CALLS
 * system calls. A counter of user space that runs for only a part of the time goes wrong on it.
 */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    for (unsigned long round = strtoul(argv[1], NULL, 10); round > 0; round--) {
        unsigned long steps = strtoul(argv[2], NULL, 10) / 2 + 1;
        __asm__ volatile("1: sub $1, %0; jnz 1b" : "+r"(steps) : : "cc");
        for (unsigned long call = strtoul(argv[3], NULL, 10); call > 0; call--)
            syscall(SYS_getppid);
    }
    return 0;
}
