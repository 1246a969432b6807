/*
 * Fits a plan's events to the counters.
 *
 * The number of counters gives the clearest messages. The kernel has the last word, since only it
 * knows which event may use which counter.
 */
#include "pmu/events/generation.h"
#include "pmu/planning/plan_parts.h"

static bool has(pmu_event_set events, size_t index)
{
    return events >> index & 1;
}

/* Those of one group, or with 0 of any, that use the PMU. */
static pmu_event_set on_the_pmu(const PmuPlan *plan, unsigned group)
{
    pmu_event_set events = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (!plan->events[i].problem && (!group || plan->events[i].event.group == group) &&
            pmu_machine_is_core_event(&plan->backend->machine, &plan->events[i].event.encoding))
            events |= pmu_only_event(i);
    return events;
}

/* Gives each fixed counter to the first event that fits it, and counts the rest. */
static unsigned general_needed(PmuPlan *plan, pmu_event_set events)
{
    const struct pmu_machine *machine = &plan->backend->machine;
    /* The watchdog counts cycles, and is served first. */
    int cycles = pmu_fixed_counter(&machine->cpu, &(struct pmu_encoding){PERF_TYPE_HARDWARE});
    unsigned general = machine->nmi_watchdog && cycles < 0;
    unsigned watchdogs = machine->nmi_watchdog && cycles >= 0 ? 1U << cycles : 0;
    unsigned taken[PMU_MAX_CORE_TYPES] = {watchdogs, watchdogs, watchdogs, watchdogs};

    for (size_t i = 0; i < plan->count; i++) {
        struct pmu_planned *planned = &plan->events[i];
        if (!has(events, i) || pmu_is_topdown_metric(&machine->cpu, &planned->event.encoding))
            continue;
        int fixed = pmu_fixed_counter(&machine->cpu, &planned->event.encoding);
        int first_core = g_bit_nth_lsf(planned->core_types, -1);
        bool is_free = fixed >= 0 && !(taken[first_core] >> fixed & 1);
        for (unsigned core = 0; is_free && core < PMU_MAX_CORE_TYPES; core++)
            taken[core] |= (planned->core_types >> core & 1) << fixed;
        planned->fixed_counter = is_free ? fixed : -1;
        general += !is_free;
    }
    return general;
}

/* A hybrid CPU tells only the number that all its cores have. */
static unsigned general_available(const PmuPlan *plan)
{
    const struct pmu_machine *machine = &plan->backend->machine;
    return machine->cpu.general_counters && !pmu_machine_is_hybrid(machine)
               ? machine->cpu.general_counters
               : G_MAXUINT;
}

/* The kernel refuses top-down events in a group that `slots` does not lead. */
static pmu_event_set without_topdown_metrics(const PmuPlan *plan, pmu_event_set events)
{
    for (size_t i = 0; i < plan->count; i++)
        if (pmu_is_topdown_metric(&plan->backend->machine.cpu, &plan->events[i].event.encoding))
            events &= ~pmu_only_event(i);
    return events;
}

static bool kernel_fits(const PmuPlan *plan, pmu_event_set events, bool with_watchdog)
{
    events = without_topdown_metrics(plan, events);
    for (unsigned core = 0; events && core < MAX(plan->backend->machine.core_count, 1); core++)
        if (pmu_plan_try_set(plan, events, core, with_watchdog))
            return false;
    return true;
}

static bool run_together(PmuPlan *plan, pmu_event_set events)
{
    return general_needed(plan, events) <= general_available(plan) &&
           kernel_fits(plan, events, true);
}

static bool find_rivals(const PmuPlan *plan, pmu_event_set events, size_t *first, size_t *second)
{
    for (*second = 1; *second < plan->count; ++*second)
        for (*first = 0; *first < *second; ++*first)
            if (has(events, *first) && has(events, *second) &&
                !kernel_fits(plan, pmu_only_event(*first) | pmu_only_event(*second), false))
                return true;
    return false;
}

static char *why_group_never_runs(PmuPlan *plan, pmu_event_set members)
{
    bool has_watchdog = plan->backend->machine.nmi_watchdog;
    unsigned needed = general_needed(plan, members);
    size_t first;
    size_t second;
    if (find_rivals(plan, members, &first, &second))
        return g_strdup_printf("%s and %s can only use the same counter",
                               plan->events[first].event.name, plan->events[second].event.name);
    if (needed > general_available(plan))
        return g_strdup_printf("it needs %u general counters at once%s, and this CPU has %u",
                               needed, has_watchdog ? " with the NMI watchdog's" : "",
                               general_available(plan));
    return g_strdup_printf("the kernel finds too few counters for it%s",
                           kernel_fits(plan, members, false) ? " beside the NMI watchdog's" : "");
}

/* The default group of cycles and instructions, in a plan that only counts, if it fits. */
static pmu_event_set pin_main_group(PmuPlan *plan)
{
    pmu_event_set pinned = 0;
    for (size_t i = 0; i < plan->count && !plan->timer_period_ns && !pinned; i++) {
        const struct pmu_event *event = &plan->events[i].event;
        if (event->optional && event->group && pmu_role_always_counts(event->role))
            pinned = on_the_pmu(plan, event->group);
    }
    if (pinned && !run_together(plan, pinned))
        return 0;
    for (size_t i = 0; i < plan->count; i++)
        plan->events[i].pinned = has(pinned, i);
    return pinned;
}

static void split_group(PmuPlan *plan, pmu_event_set members)
{
    for (size_t i = 0; i < plan->count; i++)
        if (has(members, i))
            plan->events[i].event.group = 0;
}

static bool fit_group(PmuPlan *plan, const struct pmu_event *first, pmu_event_set pinned,
                      GError **error)
{
    pmu_event_set members = on_the_pmu(plan, first->group);
    if (run_together(plan, members | pinned))
        return true;
    if (first->optional) {
        split_group(plan, members);
        return true;
    }
    g_autofree char *why = why_group_never_runs(plan, members);
    g_set_error(error, PMU_ERROR, PMU_ERROR_RESOURCES,
                "the group of %s would never run: %s. Split it.", first->name, why);
    return false;
}

bool pmu_plan_fit(PmuPlan *plan, GError **error)
{
    pmu_event_set pinned = pin_main_group(plan);
    pmu_event_set all = on_the_pmu(plan, 0);
    bool all_fit = run_together(plan, all);
    for (size_t i = 0; !all_fit && i < plan->count; i++) {
        const struct pmu_event *event = &plan->events[i].event;
        bool is_first = event->group && (i == 0 || plan->events[i - 1].event.group != event->group);
        if (is_first && !fit_group(plan, event, pinned, error))
            return false;
    }
    plan->general_needed = general_needed(plan, all);
    for (size_t i = 0; i < plan->count; i++)
        plan->events[i].takes_turns = !all_fit && pmu_plan_is_per_core(plan, i) && !has(pinned, i);
    return true;
}
