/* What one of perf's events is to us. */
#pragma once

#include "pmu/cpu.h"
#include "pmu/events/event.h"
#include "profiler/perf_data/perf_events.h"

/* All but its period. It keeps perf's name, with the modifiers. */
struct pmu_event replay_event_translate(const struct perf_event *event, const struct pmu_cpu *cpu);

/* Whether both are one event, each for another type of core, as "cpu_core/cycles/" is. */
bool replay_events_are_twins(const struct pmu_event *one, const struct pmu_event *other);

/* It is only there to carry records of tasks, a hardware trace, or a time that perf itself takes.
 */
bool replay_event_is_carrier(const struct perf_event *event);

/* It is sampled whenever a thread leaves the CPU, and so has the stack of each wait. */
bool replay_event_shows_waits(const struct perf_event *event);
