/*
 * counter_census GENERAL FIXED: prints as JSON how far each of Intel's counters advances for an
 * instruction. It reads the counters themselves, which takes 2 in /sys/devices/cpu/rdpmc.
 */
#include <stdio.h>
#include <stdlib.h>
#include <x86intrin.h>

enum {
    INSTRUCTIONS = 20000,
    TRIES = 9,
    FIRST_FIXED = 1 << 30,
};

/* The least of some tries, since an interrupt can fall into one. */
static double rate_of(int counter)
{
    unsigned least = ~0U;
    for (int i = 0; i < TRIES; i++) {
        unsigned long steps = INSTRUCTIONS / 2;
        unsigned before = (unsigned)__rdpmc(counter);
        __asm__ volatile("1: sub $1, %0; jnz 1b" : "+r"(steps) : : "cc");
        unsigned advance = (unsigned)__rdpmc(counter) - before;
        least = advance < least ? advance : least;
    }
    return (double)least / INSTRUCTIONS;
}

static void print_rates(int first, long count)
{
    for (int i = 0; i < count; i++)
        printf("%s%.1f", i ? ", " : "", rate_of(first + i));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    printf("{\"general\": [");
    print_rates(0, strtol(argv[1], NULL, 10));
    printf("], \"fixed\": [");
    print_rates(FIRST_FIXED, strtol(argv[2], NULL, 10));
    puts("]}");
    return 0;
}
