/* swarm THREADS SECONDS: threads that wander through a call graph, which gives many distinct
 * stacks. */
#include <pthread.h>
#include <stdlib.h>

#include "spin.h"

enum {
    FUNCTIONS = 64,
    DEPTH = 16,
    MOST_THREADS = 1000
};

typedef void step(unsigned depth, unsigned *seed);
static step *steps[FUNCTIONS];
static double end;

/* Each calls one of two others, so a thread can have 2^DEPTH stacks. */
#define STEP(number)                                                                               \
    OWN_FRAME static void step_##number(unsigned depth, unsigned *seed)                            \
    {                                                                                              \
        if (depth > 0)                                                                             \
            steps[(0##number * 5 + 1 + (rand_r(seed) >> 8 & 1)) % FUNCTIONS](depth - 1, seed);     \
        churn(500);                                                                                \
    }
#define ENTER(number) steps[0##number] = step_##number;
/* clang-format off */
#define EIGHT(DO, high) DO(high##0) DO(high##1) DO(high##2) DO(high##3) DO(high##4) DO(high##5) DO(high##6) DO(high##7)
#define ALL(DO) EIGHT(DO, 0) EIGHT(DO, 1) EIGHT(DO, 2) EIGHT(DO, 3) EIGHT(DO, 4) EIGHT(DO, 5) EIGHT(DO, 6) EIGHT(DO, 7)
/* clang-format on */

ALL(STEP)

static void *wander(void *seed)
{
    while (seconds_on(CLOCK_MONOTONIC) < end)
        steps[0](DEPTH, seed);
    return NULL;
}

int main(int argc, char **argv)
{
    static pthread_t threads[MOST_THREADS];
    static unsigned seeds[MOST_THREADS];
    unsigned long count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    if (count == 0 || count > MOST_THREADS)
        return 2;
    ALL(ENTER)
    end = seconds_on(CLOCK_MONOTONIC) + strtod(argv[2], NULL);
    for (unsigned i = 0; i < count; i++) {
        seeds[i] = i;
        pthread_create(&threads[i], NULL, wander, &seeds[i]);
    }
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
