/*
 * Turns the brisk timer on while tasks are so short that the usual one would miss much of them.
 *
 * Each timer that ends has missed half a period on average. It earns some CPU time of brisk
 * sampling, and running uses that up. So long tasks pay only briefly, and only beside many short
 * ones.
 */
#pragma once

#include "profiler/record/convert/converter.h"
#include "profiler/record/kernel_work.h"

/* Starts zeroed. */
struct short_tasks {
    uint64_t credit;                               /* in CPU time */
    uint64_t ended_timers, sampled_time, setbacks; /* as last seen */
    uint64_t window_start, window_work;
    bool is_too_busy;          /* for the recorder to keep up with the brisk timer */
    uint64_t rest, rest_until; /* after samples were lost or throttled */
    bool is_on, needs_repeat;
};

void short_tasks_mind(struct short_tasks *tasks, EventSource *source,
                      const struct kernel_work *work, const struct converter_totals *totals,
                      uint64_t now);
