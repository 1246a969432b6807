/* A library for handlers.py. Each function keeps the CPU busy for some microseconds. */
#include <time.h>

void parse_in_c(long microseconds);
void render_in_c(long microseconds);

static inline __attribute__((always_inline)) void burn(long microseconds)
{
    struct timespec start;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do {
        for (volatile int i = 0; i < 1000; i++)
            continue;
        clock_gettime(CLOCK_MONOTONIC, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
             microseconds);
}

void parse_in_c(long microseconds)
{
    burn(microseconds);
}

void render_in_c(long microseconds)
{
    burn(microseconds + 1);
}
