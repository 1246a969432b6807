/* spawner COUNT: starts and joins that many empty threads, and prints the CPU microseconds of each
 * of the last half. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

static void *do_nothing(void *argument)
{
    return argument;
}

int main(int argc, char **argv)
{
    long half = argc > 1 ? strtol(argv[1], NULL, 10) / 2 : 1;
    double start = 0;
    for (long i = 0; i < 2 * half; i++) {
        pthread_t thread;
        start = i == half ? seconds_on(CLOCK_PROCESS_CPUTIME_ID) : start;
        if (pthread_create(&thread, NULL, do_nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    printf("%.1f\n", (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start) / (double)half * 1e6);
    return 0;
}
