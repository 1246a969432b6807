/*
 * Bounds what the detail of a recording may cost the target.
 *
 * Without waits, switches only split the CPU time among threads, and are turned off if they come
 * too fast. With waits, the stacks of switches and wake-ups are then taken in short bursts. These
 * start whatever the program is doing, and so are a fair sample. On many CPUs, events are given up
 * if new tasks spend too long on inheriting them.
 */
#pragma once

#include "profiler/record/convert/converter.h"

typedef struct cost_limits CostLimits;

CostLimits *cost_limits_new(EtlWriter *writer, EventSource *source, const PmuPlan *plan,
                            Converter *converter);
void cost_limits_free(CostLimits *limits);

void cost_limits_take(CostLimits *limits, const struct task_event *event);

/* Call after each drain. */
void cost_limits_enforce(CostLimits *limits, uint64_t now);

/* Writes what the whole recording has cost, if that may be notable. */
void cost_limits_write_cost(const CostLimits *limits, uint64_t now, uint64_t cpu_time);
