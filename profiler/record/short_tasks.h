/*
 * Turns the brisk timer on while tasks are so short that the usual one would miss much of them.
 *
 * Each timer that ends has missed half a period on average. It earns some CPU time of brisk
 * sampling, and running uses that up. So long tasks pay only briefly, and only beside many short
 * ones. Where that timer cannot be used, it keeps them from taking their parent's timer along.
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
    bool had_setback;
    bool are_short, is_on, needs_repeat, is_anchored;
};

void short_tasks_judge(struct short_tasks *tasks, const struct kernel_work *work,
                       const struct converter_totals *totals, bool has_brisk_timer, uint64_t now);
void short_tasks_act(struct short_tasks *tasks, EventSource *source, bool has_brisk_timer,
                     uint64_t now);
