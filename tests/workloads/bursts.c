/*
 * bursts THREADS SECONDS: each thread works for 0.8 ms at a time and then sleeps, until it has used
 * that much CPU time. A quarter of each burst, right after the wake-up, is in first().
 */
#include <pthread.h>
#include <stdlib.h>

#include "spin.h"

static double seconds;

OWN_FRAME static void first(unsigned rounds)
{
    churn(rounds);
}

OWN_FRAME static void second(unsigned rounds)
{
    churn(3 * rounds);
}

static void *work(void *unused)
{
    const unsigned trial = 1000000;
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    churn(trial);
    unsigned rounds = (unsigned)(trial * 200e-6 / (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start));
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds) {
        nanosleep(&(struct timespec){0, 200000}, NULL);
        first(rounds);
        second(rounds);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[64];
    if (argc < 3)
        return 2;
    long count = strtol(argv[1], NULL, 10);
    seconds = strtod(argv[2], NULL);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
