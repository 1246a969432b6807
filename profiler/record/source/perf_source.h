/* Events from this machine's perf_event rings. */
#pragma once

#include "pmu/sampling/sampler.h"
#include "profiler/record/source/event_source.h"

EventSource *perf_source_open(const struct pmu_sampler_options *options, GError **error);
