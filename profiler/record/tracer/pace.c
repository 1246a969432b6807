#include "profiler/record/tracer/pace.h"

/* In ticks. One dear tick must not thin out the samples of what follows it. */
#define MEMORY 64
#define USUAL_DELAY_NS 40000

static void choose_moment(struct pace *pace)
{
    pace->due = pace->start + (uint64_t)(g_random_double() * (double)pace->period);
}

struct pace pace_start(uint64_t period, double budget, uint64_t now)
{
    struct pace pace = {period, budget, .start = now, .period = period, .least_delay = period};
    choose_moment(&pace);
    return pace;
}

bool pace_is_late(struct pace *pace, uint64_t now)
{
    pace->least_delay = MIN(pace->least_delay, now - pace->due);
    return now - pace->due > 3 * pace->least_delay + USUAL_DELAY_NS;
}

void pace_advance(struct pace *pace, uint64_t cost, uint64_t now)
{
    pace->cost += ((double)cost - pace->cost) / MEMORY;
    pace->start += pace->period;
    pace->period = MAX(pace->wanted_period, (uint64_t)(pace->cost / pace->budget));
    /* Ticks that were missed are not made up for, since they would all see the same. */
    if (pace->start + pace->period < now)
        pace->start = now;
    choose_moment(pace);
}
