/* The plan of the ptrace backend. Nothing is opened, so nothing needs a trial. */
#include "pmu/planning/periods.h"
#include "pmu/planning/plan.h"
#include "pmu/refusal.h"

#define NO_COUNTERS "the ptrace backend has no counters"

static bool is_in_the_accounts(const struct pmu_event *event)
{
    uint64_t config = event->encoding.config;
    return pmu_type_is_software(event->encoding.type) && event->user == event->kernel &&
           (config == PERF_COUNT_SW_TASK_CLOCK || config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
            config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static bool add_event(PmuPlan *plan, const struct pmu_event *event, GError **error)
{
    bool is_there = !plan->timer_period_ns && is_in_the_accounts(event);
    struct pmu_planned *planned = &plan->events[plan->count++];
    *planned = (struct pmu_planned){*event, .fixed_counter = -1,
                                    .problem = is_there ? NULL : g_strdup(NO_COUNTERS)};
    planned->event.user = planned->event.kernel = true;
    planned->event.period = 0;
    planned->event.stacks = PMU_NO;
    if (!is_there && !event->optional)
        g_set_error(error, PMU_ERROR, PMU_ERROR_UNSUPPORTED, "cannot %s %s: " NO_COUNTERS ".",
                    plan->timer_period_ns ? "sample" : "count", event->name);
    return is_there || event->optional;
}

PmuPlan *pmu_plan_for_ptrace(const struct pmu_backend *backend,
                             const struct pmu_plan_request *request, int refusal, GError **error)
{
    if (request->faults) {
        g_set_error(
            error, PMU_ERROR, PMU_ERROR_UNSUPPORTED,
            "the ptrace backend cannot see single page faults; `truecycle stat` counts them.");
        return NULL;
    }
    bool is_usual = request->timer_period_ns && !request->is_rate_chosen;
    struct pmu_circumstances circumstances = pmu_circumstances_now();
    g_autoptr(PmuPlan) plan = g_new(PmuPlan, 1);
    *plan = (PmuPlan){.backend = backend,
                      .timer_period_ns = is_usual ? PMU_PTRACE_PERIOD_NS : request->timer_period_ns,
                      .timer_stacks = request->timer_stacks,
                      .any_stacks = request->timer_stacks,
                      .kernel_permitted = true,
                      .waits = request->waits,
                      .waking.problem = request->waits ? "ptrace cannot see them" : NULL,
                      .is_rate_chosen = request->is_rate_chosen,
                      .reads_runtimes = request->reads_runtimes,
                      .keeps_code = request->keeps_code,
                      .is_continuous = request->is_continuous,
                      .refusal = pmu_refusal_clause(refusal, &circumstances),
                      .enabling = pmu_refusal_remedy(refusal, &circumstances)};
    for (guint i = 0; request->events && i < request->events->len; i++)
        if (!add_event(plan, &g_array_index(request->events, struct pmu_event, i), error))
            return NULL;
    return g_steal_pointer(&plan);
}
