#include "profiler/cli/event_options.h"

#include "pmu/events/resolve.h"
#include "profiler/record/target/signals.h"

int event_options_resolve(const struct command *command, const struct pmu_backend *backend,
                          GStrv lists, const char *defaults, GArray *events)
{
    g_autoptr(GError) error = NULL;
    if (!lists)
        pmu_resolve_defaults(&backend->machine, defaults, events);
    for (; lists && *lists; lists++)
        if (!pmu_resolve(&backend->machine, *lists, events, &error))
            return g_error_matches(error, PMU_ERROR, PMU_ERROR_SYNTAX)
                       ? cli_usage_error(command, "%s", error->message)
                       : event_options_fail(error);
    return 0;
}

static PmuPlan *plan_for_ptrace(const struct pmu_backend *backend,
                                const struct pmu_plan_request *request,
                                const struct target_options *target, int refusal, GError **error)
{
    if (!target->all && !target->cgroup)
        return pmu_plan_for_ptrace(backend, request, refusal, error);
    g_set_error(error, PMU_ERROR, PMU_ERROR_UNSUPPORTED,
                "the ptrace backend follows processes, and has no -a or --cgroup.");
    return NULL;
}

PmuPlan *event_options_plan(struct pmu_backend *backend, bool is_named,
                            const struct pmu_plan_request *request,
                            const struct target_options *target, GError **error)
{
    if (backend->is_ptrace)
        return plan_for_ptrace(backend, request, target, 0, error);
    PmuPlan *plan = pmu_plan_new(backend, request, error);
    int refusal = plan || is_named ? 0 : pmu_plan_refusal(backend);
    if (!refusal)
        return plan;

    g_autoptr(GError) lack = NULL;
    pmu_backend_init(backend, pmu_backend_ptrace.name, NULL);
    plan = plan_for_ptrace(backend, request, target, refusal, &lack);
    if (plan)
        g_clear_error(error);
    else
        g_prefix_error(error, "%s\nIt stands in for perf_event here: ", lack->message);
    return plan;
}

int event_options_fail(const GError *error)
{
    cli_fail(error);
    if (g_error_matches(error, RECORD_ERROR, RECORD_ERROR_NOT_FOUND))
        return EXIT_NOT_FOUND;
    return g_error_matches(error, RECORD_ERROR, RECORD_ERROR_NOT_EXECUTABLE) ? EXIT_NOT_EXECUTABLE
                                                                             : EXIT_OUR_FAILURE;
}

int event_options_exit_like(const struct command_exit *exit)
{
    /* The shell would have said so, had it been the command's parent. */
    if (exit->signal && exit->signal != SIGINT && exit->signal != SIGPIPE)
        cli_say("the command was killed by SIG%s (%s)",
                sigabbrev_np(exit->signal) ? sigabbrev_np(exit->signal) : "RT",
                g_strsignal(exit->signal));
    if (exit->interrupted_from_terminal && exit->signal == SIGINT)
        signals_die_interrupted();
    return exit->status;
}
