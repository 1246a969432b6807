/*
 * requests COUNT [fixed]: a thread for each request, one after another. The first 8 % of each
 * thread's 10 ms is in setup(), which ends before a timer of 1 ms would first fire.
 */
#include <pthread.h>
#include <stdlib.h>

#include "spin.h"

static int is_timed; /* by the clock, for a known split; else the work is fixed, for a benchmark */

INLINED void work(double seconds)
{
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
    if (!is_timed)
        churn((unsigned)(seconds * 5e8));
    while (is_timed && seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        churn(10000);
}

OWN_FRAME static void setup(void)
{
    work(0.0008);
}

OWN_FRAME static void serve(void)
{
    work(0.0092);
}

static void *handle(void *request)
{
    setup();
    serve();
    return request;
}

int main(int argc, char **argv)
{
    is_timed = argc < 3;
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, handle, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    return 0;
}
