#include "profiler/record/target/priority.h"

#include <sched.h>
#include <sys/resource.h>

enum {
    RAISED_NICENESS = -5,
    RAISED_WEIGHT = 3, /* in ordinary tasks, as the scheduler counts */
};

enum priority priority_raise(void)
{
    if (getpriority(PRIO_PROCESS, 0) != 0 || sched_getscheduler(0) != SCHED_OTHER ||
        setpriority(PRIO_PROCESS, 0, PRIO_MIN) < 0)
        return PRIORITY_NOT_OURS;
    sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0});
    return PRIORITY_HIGHEST;
}

void priority_fit(enum priority *priority, const struct load *load)
{
    double fair_share = RAISED_WEIGHT / (RAISED_WEIGHT + load->rivals);
    bool is_pressed = load->own_share > fair_share / 3 || fair_share < 0.25;
    if (*priority != (is_pressed ? PRIORITY_RAISED : PRIORITY_HIGHEST))
        return;
    setpriority(PRIO_PROCESS, 0, is_pressed ? PRIO_MIN : RAISED_NICENESS);
    *priority = is_pressed ? PRIORITY_HIGHEST : PRIORITY_RAISED;
}

void priority_hurry(enum priority *priority)
{
    if (*priority == PRIORITY_NOT_OURS || *priority == PRIORITY_REAL_TIME)
        return;
    setpriority(PRIO_PROCESS, 0, PRIO_MIN); /* a cgroup may have no real-time budget */
    sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
                       &(struct sched_param){.sched_priority = 1});
    *priority = PRIORITY_REAL_TIME;
}
