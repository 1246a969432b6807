/* Events from the tracer, which stops running threads with ptrace. */
#pragma once

#include "profiler/record/source/event_source.h"
#include "profiler/record/tracer/tracer.h"

/* All but whom to follow. */
struct tracer_options ptrace_source_tracer_options(const PmuPlan *plan);

/* A command has its `tracer` already. For running processes that is NULL, and this starts one. */
EventSource *ptrace_source_open(const struct pmu_sampler_options *options, Tracer *tracer,
                                GError **error);
