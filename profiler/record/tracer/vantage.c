#include "profiler/record/tracer/vantage.h"

#include <sched.h>

#include "profiler/record/tracer/fairness.h"

#define MEMORY 16 /* in ticks */
#define CROWDED_FROM 0.1
#define MOVE_WHEN_OWED 2 /* periods */

void vantage_note_tick(struct vantage *vantage, bool is_late)
{
    vantage->late_share += (is_late - vantage->late_share) / MEMORY;
}

bool vantage_passes_over(const struct vantage *vantage, const struct traced_thread *displaced,
                         uint64_t period)
{
    cpu_set_t allowed;
    if (vantage->late_share < CROWDED_FROM || fairness_is_starved(displaced, period) ||
        sched_getaffinity(0, sizeof(allowed), &allowed) < 0 || CPU_COUNT(&allowed) < 2)
        return false;
    if (weights_owed(&displaced->weights, displaced->cpu_time) > MOVE_WHEN_OWED * period) {
        cpu_set_t others = allowed;
        CPU_CLR(displaced->state.cpu, &others);
        sched_setaffinity(0, sizeof(others), &others);
        sched_setaffinity(0, sizeof(allowed), &allowed);
    }
    return true;
}
