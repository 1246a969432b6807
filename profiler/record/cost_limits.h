/*
 * Bounds what the detail of a recording may cost the target.
 *
 * Without waits, switches only split the CPU time among threads, and are turned off if they come
 * too fast. With waits, the stacks of switches and wake-ups are then taken in short bursts. These
 * start whatever the program is doing, and so are a fair sample.
 */
#pragma once

#include "profiler/record/convert/converter.h"

/* Starts zeroed, but for the first. */
struct cost_limits {
    uint64_t window_start; /* of the switches that are being counted; 0 if they have no limit */
    uint64_t switches;
    uint64_t paid_until; /* each stack moves this on by its share of a second */
    uint64_t rest_until;
    bool resting;
};

void cost_limits_take(struct cost_limits *limits, const struct task_event *event);
void cost_limits_enforce(struct cost_limits *limits, EventSource *source, Converter *converter,
                         uint64_t now);
