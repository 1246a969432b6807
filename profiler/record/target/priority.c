#include "profiler/record/target/priority.h"

#include <sched.h>
#include <sys/resource.h>

bool priority_raise(void)
{
    if (getpriority(PRIO_PROCESS, 0) != 0 || sched_getscheduler(0) != SCHED_OTHER ||
        setpriority(PRIO_PROCESS, 0, PRIO_MIN) < 0)
        return false;
    sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0});
    return true;
}

void priority_hurry(void)
{
    sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
                       &(struct sched_param){.sched_priority = 1});
}
