/* recursion DEPTH SECONDS [ROUNDS]: spins below DEPTH frames of 256 bytes, then does fixed work. */
#include <stdlib.h>

#include "spin.h"

static unsigned rounds;

OWN_FRAME static void descend(long depth, double seconds)
{
    char frame[248];
    __asm__ volatile("" : : "r"(frame) : "memory");
    if (depth > 1) {
        descend(depth - 1, seconds);
    } else {
        spin(seconds);
        churn(rounds);
    }
    __asm__ volatile("" : : "r"(frame) : "memory");
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    rounds = argc > 3 ? (unsigned)strtoul(argv[3], NULL, 10) : 0;
    descend(strtol(argv[1], NULL, 10), strtod(argv[2], NULL));
    return 0;
}
