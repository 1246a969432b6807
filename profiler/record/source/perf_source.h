/* Events from this machine's perf_event rings. */
#pragma once

#include "pmu/sampler.h"
#include "profiler/record/source/event_source.h"

EventSource *perf_source_open(const struct pmu_sampler_options *options, GError **error);

/* The facts that need no open source, for a trace that has no samples. */
struct event_source_facts perf_source_facts(const PmuPlan *plan);
