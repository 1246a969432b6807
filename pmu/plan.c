#include "pmu/plan.h"

#include <errno.h>
#include <math.h>
#include <time.h>

#include "pmu/generation.h"
#include "pmu/record.h"
#include "pmu/refusal.h"

#define USUAL_HZ 2.5e9 /* where the nominal rate is unknown */

struct perf_event_attr pmu_plan_software_attr(const PmuPlan *plan, uint64_t config,
                                              enum pmu_start start)
{
    /* inherit_stat is left out on purpose: with it, exit records vanish unannounced. */
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .sample_type = PMU_SAMPLE_BASICS,
        .disabled = start != PMU_START_NOW,
        .enable_on_exec = start == PMU_START_AT_EXEC,
        .inherit = 1,
        .exclude_kernel = !plan->kernel_permitted,
        .exclude_hv = !plan->kernel_permitted,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

void pmu_attr_add_stacks(struct perf_event_attr *attr)
{
    attr->sample_type |= PMU_SAMPLE_STACKS;
    attr->exclude_callchain_user = 1;
    attr->exclude_callchain_kernel = attr->exclude_kernel; /* or recent kernels refuse */
    attr->sample_regs_user = pmu_arch.register_mask;
    attr->sample_stack_user = EVENT_MOST_STACK_BYTES;
}

bool pmu_plan_attr(const PmuPlan *plan, size_t index, unsigned core, enum pmu_start start,
                   struct perf_event_attr *attr)
{
    const struct pmu_event *event = &plan->events[index].event;
    struct pmu_encoding encoding;
    if (plan->events[index].problem ||
        !pmu_machine_bind(&plan->backend->machine, core, event, &encoding))
        return false;

    *attr = pmu_plan_software_attr(plan, encoding.config, start);
    attr->type = encoding.type;
    attr->config1 = encoding.config1;
    attr->config2 = encoding.config2;
    attr->exclude_user = !event->user;
    attr->exclude_kernel = attr->exclude_hv = !event->kernel;
    attr->sample_period = event->period;
    attr->precise_ip = event->period ? event->precise & 3U : 0;
    if (event->stacks == PMU_YES)
        pmu_attr_add_stacks(attr);
    return true;
}

size_t pmu_plan_leader(const PmuPlan *plan, size_t index)
{
    unsigned group = plan->events[index].event.group;
    for (size_t i = 0; group && i < index; i++)
        if (plan->events[i].event.group == group && !plan->events[i].problem)
            return i;
    return index;
}

static uint64_t next_prime(uint64_t number)
{
    for (;; number++) {
        uint64_t divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor++;
        if (divisor * divisor > number)
            return number;
    }
}

uint64_t pmu_default_period(const struct pmu_machine *machine, const struct pmu_event *event,
                            uint64_t timer_period_ns)
{
    /* In cycles of one timer period. The rarer the event, the shorter its period. */
    static const double factors[PMU_ROLE_COUNT] = {
        [PMU_ROLE_NONE] = 0.41,
        [PMU_ROLE_CYCLES] = 1.37,
        [PMU_ROLE_REF_CYCLES] = 2.29,
        [PMU_ROLE_INSTRUCTIONS] = 1.73,
        [PMU_ROLE_CACHE_REFERENCES] = 0.041,
        [PMU_ROLE_CACHE_MISSES] = 0.0041,
        [PMU_ROLE_BRANCHES] = 0.41,
        [PMU_ROLE_BRANCH_MISSES] = 0.0041,
        [PMU_ROLE_BUS_CYCLES] = 0.059,
    };
    if (event->role == PMU_ROLE_CLOCK)
        return timer_period_ns;
    if (event->encoding.type == PERF_TYPE_SOFTWARE)
        return event->encoding.config == PERF_COUNT_SW_PAGE_FAULTS ||
                       event->encoding.config == PERF_COUNT_SW_PAGE_FAULTS_MIN
                   ? 101
                   : 1;
    g_autofree char *name = g_ascii_strdown(event->name, -1);
    enum pmu_role role = !event->role && strstr(name, "mis") ? PMU_ROLE_CACHE_MISSES : event->role;
    /* Rounded, since it is measured and the periods should be the same in every run. */
    double hz =
        machine->cpu.nominal_hz ? round((double)machine->cpu.nominal_hz / 5e7) * 5e7 : USUAL_HZ;
    double period = hz / 1e9 * (double)timer_period_ns * factors[role];
    return next_prime((uint64_t)CLAMP(period, 1000, 2e9));
}

/* Opens an event on ourselves that never starts. Returns 0 or an errno. */
static int try_open(const PmuPlan *plan, struct perf_event_attr attr)
{
    struct pmu_counter counter;
    attr.enable_on_exec = 0;
    int failure = pmu_counter_open(&counter, plan->backend, &attr,
                                   (struct pmu_scope){.cpu = -1, .with_stacks = plan->any_stacks});
    pmu_counter_close(&counter);
    return failure;
}

static bool find_permission(PmuPlan *plan, GError **error)
{
    int failure = 0;
    for (int with_kernel = 1; with_kernel >= 0; with_kernel--) {
        plan->kernel_permitted = with_kernel;
        failure = try_open(
            plan, pmu_plan_software_attr(plan, PERF_COUNT_SW_TASK_CLOCK, PMU_START_AT_EXEC));
        if (failure != EACCES && failure != EPERM)
            break;
    }
    return !failure || pmu_fail(failure, error);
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

static char *find_problem(const PmuPlan *plan, size_t index)
{
    const struct pmu_machine *machine = &plan->backend->machine;
    const struct pmu_event *event = &plan->events[index].event;
    /* These happen in the kernel, so without it they open and stay at 0. */
    bool needs_kernel = event->encoding.type == PERF_TYPE_SOFTWARE &&
                        (event->encoding.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                         event->encoding.config == PERF_COUNT_SW_CPU_MIGRATIONS);
    if (needs_kernel && !event->kernel)
        return g_strdup("it happens in the kernel, which is not counted here; that takes "
                        "kernel.perf_event_paranoid 1, or sudo");

    int failure = 0;
    struct perf_event_attr attr;
    for (unsigned core = 0; core < MAX(machine->core_count, 1) && !failure; core++)
        if (pmu_plan_attr(plan, index, core, PMU_START_AT_EXEC, &attr))
            failure = try_open(plan, attr);
    return failure ? pmu_explain_missing(failure, machine, event) : NULL;
}

/* Gives each fixed counter to the first event that fits it, and counts the rest. */
static unsigned general_needed(PmuPlan *plan, unsigned only_group)
{
    const struct pmu_machine *machine = &plan->backend->machine;
    unsigned fixed_taken = 0;
    unsigned general = 0;
    for (size_t i = 0; i < plan->count; i++) {
        struct pmu_planned *planned = &plan->events[i];
        if (planned->problem || (only_group && planned->event.group != only_group) ||
            !pmu_machine_is_core_event(machine, &planned->event.encoding))
            continue;
        if (pmu_is_topdown_metric(&machine->cpu, &planned->event.encoding))
            continue;
        int fixed = pmu_fixed_counter(&machine->cpu, &planned->event.encoding);
        bool is_free = fixed >= 0 && !(fixed_taken >> fixed & 1);
        fixed_taken |= is_free ? 1U << fixed : 0;
        planned->fixed_counter = is_free ? fixed : -1;
        general += !is_free;
    }
    /* The watchdog's cycles push ours off their fixed counter, or take a general one themselves. */
    int cycles = pmu_fixed_counter(&machine->cpu, &(struct pmu_encoding){PERF_TYPE_HARDWARE});
    return general + (machine->nmi_watchdog && (cycles < 0 || fixed_taken >> cycles & 1));
}

static bool fit_counters(PmuPlan *plan, GError **error)
{
    const struct pmu_machine *machine = &plan->backend->machine;
    unsigned available = machine->cpu.general_counters ? machine->cpu.general_counters : G_MAXUINT;

    for (size_t i = 0; i < plan->count; i++) {
        const struct pmu_event *event = &plan->events[i].event;
        unsigned needed = event->group && !event->optional ? general_needed(plan, event->group) : 0;
        if (needed > available) {
            g_set_error(error, PMU_ERROR, PMU_ERROR_RESOURCES,
                        "the group of %s would never run: it needs %u general counters at once%s, "
                        "and this CPU has %u. Split it.",
                        event->name, needed,
                        machine->nmi_watchdog ? " with the NMI watchdog's" : "", available);
            return false;
        }
    }
    plan->general_needed = general_needed(plan, 0);
    for (size_t i = 0; i < plan->count; i++)
        plan->events[i].takes_turns =
            plan->general_needed > available &&
            pmu_machine_is_core_event(machine, &plan->events[i].event.encoding);
    return true;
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
    if (!find_permission(plan, error))
        return NULL;
    plan->waits = request->waits;
    plan->faults = request->faults;
    if (plan->waits)
        plan->waking = find_waking(plan);

    for (guint i = 0; request->events && i < request->events->len; i++) {
        struct pmu_planned *planned = &plan->events[plan->count++];
        planned->event = g_array_index(request->events, struct pmu_event, i);
        planned->fixed_counter = -1;
        decide(plan, request, &planned->event);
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
    return fit_counters(plan, error) ? g_steal_pointer(&plan) : NULL;
}

void pmu_plan_free(PmuPlan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        g_free(plan->events[i].meaning);
        g_free(plan->events[i].problem);
    }
    g_free(plan);
}
