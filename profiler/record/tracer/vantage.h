/*
 * Which CPU the tracer looks from. In a crowd, the scheduler chooses when we may displace a thread,
 * and prefers one that has run for long. Only threads on other CPUs are then seen at a random
 * moment, so we look at each CPU from another one.
 */
#pragma once

#include "profiler/record/tracer/traced.h"

/* Starts as zeros. */
struct vantage {
    double late_share; /* of recent ticks */
};

/* Call in each tick. */
void vantage_note_tick(struct vantage *vantage, bool is_late);

/* Whether the thread that we have displaced should be left for a later tick. May move us. */
bool vantage_passes_over(const struct vantage *vantage, const struct traced_thread *displaced,
                         uint64_t period);
