/* Uses an exact amount of CPU time, so that a workload's split is known however busy the machine.
 */
#pragma once

#include <time.h>

#ifdef __clang__
#define OWN_FRAME __attribute__((noinline))
#else
#define OWN_FRAME __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

/* After a call, keeps the compiler from turning it into a jump that leaves no frame. */
#define KEEP_FRAME() __asm__ volatile("")

INLINED double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

INLINED void churn(unsigned rounds)
{
    for (unsigned i = 0, state = 1; i < rounds; i++) {
        state = state * 1664525 + 1013904223;
        __asm__ volatile("" : "+r"(state));
    }
}

INLINED void spin(double seconds)
{
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        churn(100000);
}
