#include "profiler/record/sources.h"

#include "profiler/record/source/perf_source.h"
#include "profiler/record/source/ptrace_source.h"

/* The user has asked for neither backend, and should learn why there is none. */
static void tell_of_refusal(const PmuPlan *plan, GError **error)
{
    if (plan->backend->is_ptrace && *plan->refusal)
        g_prefix_error(
            error, "cannot use perf_event, as %s. For that, %s.\nThe ptrace backend fails too: ",
            plan->refusal, plan->enabling);
}

Launch *sources_prepare_launch(const struct target_options *options, const Target *target,
                               const PmuPlan *plan, bool takes_snapshots, GError **error)
{
    if (!plan->backend->is_ptrace || target->events.kind != PMU_TARGET_CHILD)
        return launch_prepare(&options->launch, NULL, error);
    struct tracer_options tracing = ptrace_source_tracer_options(plan);
    tracing.passes_snapshots = takes_snapshots;
    Launch *launch = launch_prepare(&options->launch, &tracing, error);
    if (!launch && g_error_matches(*error, RECORD_ERROR, RECORD_ERROR_NOT_TRACED))
        tell_of_refusal(plan, error);
    return launch;
}

EventSource *sources_open(const struct pmu_sampler_options *options, const Launch *launch,
                          GError **error)
{
    if (!options->plan->backend->is_ptrace)
        return perf_source_open(options, error);
    EventSource *source = ptrace_source_open(options, launch ? launch_tracer(launch) : NULL, error);
    if (!source)
        tell_of_refusal(options->plan, error);
    return source;
}
