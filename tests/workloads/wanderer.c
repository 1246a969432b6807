/* wanderer THREADS MICROSECONDS: one thread after another works for about that long on every CPU.
 */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "spin.h"

static cpu_set_t allowed;
static double seconds;

static void *wander(void *argument)
{
    static unsigned visits;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (CPU_ISSET(cpu, &allowed) && sched_setaffinity(0, sizeof(one), &one) == 0)
            spin(seconds + (double)(visits++ * 389 % 1000) / 1e6);
    }
    return argument;
}

int main(int argc, char **argv)
{
    if (argc != 3 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
        return 2;
    seconds = strtod(argv[2], NULL) / 1e6;
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, wander, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    return 0;
}
