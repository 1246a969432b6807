/*
 * crowd SLEEPERS: that many idle threads, one that spins, and an endless relay of threads, each of
 * which spins for 4 ms. Prints a line once all are there.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

static void *sleeper(void *unused)
{
    pause();
    return unused;
}

/* Starts its own successor, so that no list of threads is ever complete for long. */
static void *runner(void *unused)
{
    pthread_t next;
    spin(0.004);
    pthread_create(&next, NULL, runner, NULL);
    pthread_detach(next);
    return unused;
}

static void *steady(void *unused)
{
    spin(25);
    exit(0);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
        pthread_create(&thread, &small, sleeper, NULL);
    pthread_create(&thread, NULL, steady, NULL);
    pthread_create(&thread, NULL, runner, NULL);
    puts("ready");
    (void)fflush(stdout);
    pause();
    return 0;
}
