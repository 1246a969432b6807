#include "pmu/planning/plan.h"

#include <errno.h>

#include "pmu/events/core_encoding.h"
#include "pmu/events/generation.h"
#include "pmu/planning/periods.h"
#include "pmu/planning/plan_parts.h"
#include "pmu/refusal.h"

static int try_open(const PmuPlan *plan, struct perf_event_attr attr)
{
    return pmu_plan_try(plan, &attr, 1);
}

/* Returns 0 or an errno. */
static int find_permission(PmuPlan *plan)
{
    int failure = 0;
    for (int with_kernel = 1; with_kernel >= 0; with_kernel--) {
        plan->kernel_permitted = with_kernel;
        failure = try_open(
            plan, pmu_plan_software_attr(plan, PERF_COUNT_SW_TASK_CLOCK, PMU_START_AT_EXEC));
        if (failure != EACCES && failure != EPERM)
            break;
    }
    return failure;
}

int pmu_plan_refusal(const struct pmu_backend *backend)
{
    g_autoptr(PmuPlan) plan = g_new0(PmuPlan, 1);
    plan->backend = backend;
    int failure = find_permission(plan);
    return failure == EACCES || failure == EPERM || failure == ENOSYS ? failure : 0;
}

static void decide(const PmuPlan *plan, const struct pmu_plan_request *request,
                   struct pmu_event *event)
{
    if (!event->user && !event->kernel) {
        event->user = true;
        event->kernel = plan->kernel_permitted;
    }
    if (!plan->timer_period_ns)
        event->period = 0;
    else if (!event->period)
        event->period = pmu_default_period(&plan->backend->machine, event, plan->timer_period_ns);
    if (event->stacks == PMU_UNSAID || !event->period)
        event->stacks =
            event->period && request->event_stacks && !event->optional ? PMU_YES : PMU_NO;
}

/* Some events exist only behind their leader, as Intel's top-down ones behind `slots`. */
static int try_on_core(const PmuPlan *plan, size_t index, unsigned core)
{
    pmu_event_set alone = pmu_only_event(index);
    pmu_event_set led = alone | pmu_only_event(pmu_plan_leader(plan, index, core));
    int failure = pmu_plan_try_set(plan, alone, core, false);
    return failure && led != alone && !pmu_plan_try_set(plan, led, core, false) ? 0 : failure;
}

/* Keeps the types of core that have the event. Returns an errno if that leaves none. */
static int try_on_cores(PmuPlan *plan, size_t index)
{
    struct pmu_planned *planned = &plan->events[index];
    unsigned working = 0;
    int failure = 0;
    for (unsigned core = 0; core < PMU_MAX_CORE_TYPES; core++) {
        if (!(planned->core_types >> core & 1))
            continue;
        int here = try_on_core(plan, index, core);
        working |= here ? 0 : 1U << core;
        failure = failure ? failure : here;
    }
    planned->core_types = working ? working : planned->core_types;
    return working ? 0 : failure;
}

static char *find_problem(PmuPlan *plan, size_t index)
{
    const struct pmu_machine *machine = &plan->backend->machine;
    struct pmu_event *event = &plan->events[index].event;
    /* These happen in the kernel, so without it they open and stay at 0. */
    bool needs_kernel = event->encoding.type == PERF_TYPE_SOFTWARE &&
                        (event->encoding.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                         event->encoding.config == PERF_COUNT_SW_CPU_MIGRATIONS);
    if (needs_kernel && !event->kernel)
        return g_strdup("it happens in the kernel, which is not counted here; that takes "
                        "kernel.perf_event_paranoid 1, or sudo");
    if (event->lacking)
        return g_strdup(event->lacking);

    int failure = try_on_cores(plan, index);
    if (failure && event->precise) {
        event->precise = 0;
        if (!try_on_cores(plan, index))
            return pmu_explain_imprecise(machine, event);
    }
    return failure ? pmu_explain_missing(failure, machine, event) : NULL;
}

static void bind_to_cores(const struct pmu_machine *machine, struct pmu_planned *planned)
{
    const struct pmu_event *event = &planned->event;
    planned->core_types =
        event->one_core_type ? 1U << event->core_type : pmu_machine_core_types(machine);
    for (unsigned core = 0; core < MAX(machine->core_count, 1); core++)
        planned->on_core[core] = pmu_core_encoding(machine, core, event->encoding);
}

/* A software event counts only where the counters of its group do. */
static void follow_group(PmuPlan *plan, struct pmu_planned *planned)
{
    const struct pmu_machine *machine = &plan->backend->machine;
    unsigned counted = 0;
    for (size_t i = 0; planned->event.group && i < plan->count; i++)
        if (plan->events[i].event.group == planned->event.group && !plan->events[i].problem &&
            pmu_machine_is_core_event(machine, &plan->events[i].event.encoding))
            counted |= plan->events[i].core_types;
    if (counted && !pmu_machine_is_core_event(machine, &planned->event.encoding))
        planned->core_types = counted;
}

/* So that nobody takes the count of some cores for that of all. */
static void name_its_core_type(const struct pmu_machine *machine, struct pmu_planned *planned)
{
    struct pmu_event *event = &planned->event;
    event->one_core_type = planned->core_types != pmu_machine_core_types(machine);
    if (!event->one_core_type || strchr(event->name, '/'))
        return;
    g_autoptr(GString) name = g_string_new(NULL);
    for (unsigned core = 0; core < machine->core_count; core++)
        if (planned->core_types >> core & 1)
            g_string_append_printf(name, "%s%s", name->len ? "+" : "", machine->cores[core].name);
    g_string_append_printf(name, "/%s/", event->name);
    g_strlcpy(event->name, name->str, sizeof(event->name));
}

static struct pmu_waking find_waking(const PmuPlan *plan)
{
    if (!plan->kernel_permitted)
        return (struct pmu_waking){"the kernel may not be sampled"};
    struct pmu_waking waking = pmu_waking_find();
    struct perf_event_attr attr = pmu_plan_software_attr(plan, waking.id, PMU_START_AT_EXEC);
    attr.type = PERF_TYPE_TRACEPOINT;
    attr.sample_type |= PERF_SAMPLE_RAW;
    if (!waking.problem && try_open(plan, attr))
        waking.problem = "the kernel refuses its scheduler's tracepoint to this user";
    return waking;
}

PmuPlan *pmu_plan_new(const struct pmu_backend *backend, const struct pmu_plan_request *request,
                      GError **error)
{
    g_autoptr(PmuPlan) plan = g_new0(PmuPlan, 1);
    plan->backend = backend;
    plan->timer_period_ns = request->timer_period_ns;
    plan->timer_stacks = plan->any_stacks = request->timer_stacks;
    int failure = find_permission(plan);
    if (failure) {
        pmu_fail(failure, error);
        return NULL;
    }
    plan->may_be_brisk =
        !request->fixed_rate && pmu_brisk_timer_helps(&backend->machine, plan->timer_period_ns);
    plan->reads_runtimes = request->reads_runtimes;
    plan->keeps_code = request->keeps_code;
    plan->is_continuous = request->is_continuous;
    plan->waits = request->waits;
    plan->faults = request->faults;
    if (plan->waits)
        plan->waking = find_waking(plan);

    for (guint i = 0; request->events && i < request->events->len; i++) {
        struct pmu_planned *planned = &plan->events[plan->count++];
        planned->event = g_array_index(request->events, struct pmu_event, i);
        planned->fixed_counter = -1;
        decide(plan, request, &planned->event);
        bind_to_cores(&backend->machine, planned);
        planned->meaning = pmu_meaning(&backend->machine.cpu, &planned->event);
        planned->problem = find_problem(plan, i);
        plan->any_stacks |= planned->event.stacks == PMU_YES;
        if (planned->problem && !planned->event.optional) {
            g_set_error(error, PMU_ERROR, PMU_ERROR_UNSUPPORTED, "cannot %s %s: %s.",
                        plan->timer_period_ns ? "sample" : "count", planned->event.name,
                        planned->problem);
            return NULL;
        }
    }
    for (size_t i = 0; i < plan->count; i++) {
        follow_group(plan, &plan->events[i]);
        name_its_core_type(&backend->machine, &plan->events[i]);
    }
    return pmu_plan_fit(plan, error) ? g_steal_pointer(&plan) : NULL;
}

void pmu_plan_free(PmuPlan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        g_free(plan->events[i].meaning);
        g_free(plan->events[i].problem);
    }
    g_free(plan->refusal);
    g_free(plan->enabling);
    g_free(plan);
}
