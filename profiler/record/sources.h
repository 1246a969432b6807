/* Opens the source of events that a plan calls for, for `record` and `stat` alike. */
#pragma once

#include "profiler/record/source/event_source.h"
#include "profiler/record/target/target.h"

/* Forks the command, under a tracer if its source will need one. */
Launch *sources_prepare_launch(const struct target_options *options, const Target *target,
                               const PmuPlan *plan, bool takes_snapshots, GError **error);

/* `launch` is NULL without a command. */
EventSource *sources_open(const struct pmu_sampler_options *options, const Launch *launch,
                          GError **error);
