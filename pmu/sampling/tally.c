#include "pmu/sampling/tally.h"

#include "pmu/refusal.h"
#include "pmu/sampling/busy_time.h"

#define ANY_CORE PMU_MAX_CORE_TYPES

struct part {
    struct pmu_counter counter;
    size_t index;
    unsigned core; /* its type of core, or ANY_CORE */
    bool pinned;
    bool is_spare;
    bool times_counters;   /* its enabled time is that of all the counters on its thread */
    struct pmu_count base; /* what it had counted when all had started */
    struct pmu_count last; /* stands if the counter stops answering */
};

struct pmu_tally {
    const PmuPlan *plan;
    enum pmu_start start;
    GPtrArray *parts, *clocks;
    GPtrArray *core_clocks; /* a task's time on each CPU, where an event is on only some */

    bool is_system, is_stopped;
    bool uses_spares;
    pid_t last_timed[2]; /* the last thread that has such a part, among the others and the spares */
    struct pmu_busy_time busy;
    uint64_t task_clock; /* at the last reading of the counters */
};

static void part_free(void *data)
{
    pmu_counter_close(&((struct part *)data)->counter);
    g_free(data);
}

PmuTally *pmu_tally_new(const PmuPlan *plan, enum pmu_start start)
{
    PmuTally *tally = g_new(PmuTally, 1);
    *tally = (PmuTally){plan, start, g_ptr_array_new_with_free_func(part_free),
                        g_ptr_array_new_with_free_func(part_free),
                        g_ptr_array_new_with_free_func(part_free)};
    return tally;
}

void pmu_tally_free(PmuTally *tally)
{
    g_ptr_array_unref(tally->parts);
    g_ptr_array_unref(tally->clocks);
    g_ptr_array_unref(tally->core_clocks);
    pmu_busy_time_clear(&tally->busy);
    g_free(tally);
}

/* The task clock counts kernel time even where samples of the kernel are forbidden. */
static int open_clock(PmuTally *tally, GPtrArray *clocks, struct pmu_scope scope)
{
    const struct pmu_backend *backend = tally->plan->backend;
    enum perf_sw_ids kind = scope.cpu < 0 ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_CPU_CLOCK;
    struct perf_event_attr attr = pmu_plan_software_attr(tally->plan, kind, tally->start);
    struct part *clock = g_new0(struct part, 1);
    clock->core = scope.cpu < 0 ? ANY_CORE : pmu_machine_core_of(&backend->machine, scope.cpu);
    g_ptr_array_add(clocks, clock);
    return pmu_counter_open(&clock->counter, backend, &attr, scope);
}

/* If each event is on all types of core, their running times tell the time on each. */
static bool needs_core_clocks(const PmuPlan *plan)
{
    bool needs = false;
    for (size_t i = 0; i < plan->count; i++)
        needs |= plan->events[i].event.one_core_type && !plan->events[i].problem;
    return needs;
}

int pmu_tally_add_clock(PmuTally *tally, struct pmu_scope scope)
{
    tally->is_system = scope.pid < 0;
    int failure = open_clock(tally, tally->clocks, scope);
    g_autoptr(GArray) cpus =
        scope.cpu < 0 && needs_core_clocks(tally->plan) ? pmu_online_cpus() : NULL;
    for (guint i = 0; cpus && i < cpus->len && !failure; i++) {
        scope.cpu = g_array_index(cpus, int, i);
        failure = open_clock(tally, tally->core_clocks, scope);
    }
    return failure;
}

/* A plan that samples has an event on all CPUs at once only as a spare. */
static bool is_spare(const PmuTally *tally, struct pmu_scope scope)
{
    return tally->plan->timer_period_ns && scope.cpu < 0;
}

static bool is_wanted(const PmuTally *tally, struct pmu_scope scope, size_t index)
{
    bool is_default = tally->plan->events[index].event.optional;
    return is_spare(tally, scope) ? is_default : !(is_default && tally->uses_spares);
}

/* A pinned event's time stops with it, so it cannot. */
static bool takes_on_timing(PmuTally *tally, const struct part *part, struct pmu_scope scope)
{
    const struct pmu_backend *backend = tally->plan->backend;
    const struct pmu_planned *planned = &tally->plan->events[part->index];
    pid_t *last = &tally->last_timed[part->is_spare];
    if (scope.pid <= 0 || scope.is_cgroup || scope.pid == *last || planned->pinned ||
        backend->simulated ||
        !pmu_machine_is_core_event(&backend->machine, &planned->event.encoding))
        return false;
    *last = scope.pid;
    return true;
}

static int open_events(PmuTally *tally, struct pmu_scope scope, unsigned core, pmu_opener *open,
                       void *context)
{
    const PmuPlan *plan = tally->plan;
    const struct pmu_counter *opened[PMU_MAX_EVENTS] = {0};

    for (size_t i = 0; i < plan->count; i++) {
        struct perf_event_attr attr;
        bool is_anywhere = scope.cpu < 0 && !pmu_plan_is_per_core(plan, i);
        bool waits = is_spare(tally, scope) && !tally->uses_spares;
        if (!pmu_plan_attr(plan, i, core, waits ? PMU_START_WHEN_TOLD : tally->start, &attr) ||
            (is_anywhere && core > 0) || !is_wanted(tally, scope, i))
            continue;

        if (is_spare(tally, scope))
            attr.sample_period = 0;
        if (scope.cpu >= 0 && plan->events[i].event.role == PMU_ROLE_CLOCK)
            attr.config = PERF_COUNT_SW_CPU_CLOCK; /* a CPU has no task clock */
        scope.leader = opened[pmu_plan_leader(plan, i, core)];
        scope.with_stacks = plan->any_stacks;
        if (scope.leader) /* a member goes with its leader */
            attr.disabled = attr.enable_on_exec = 0;
        struct part *part = g_new(struct part, 1);
        *part = (struct part){.index = i,
                              .core = is_anywhere ? ANY_CORE : core,
                              .pinned = attr.pinned,
                              .is_spare = is_spare(tally, scope)};
        part->times_counters = takes_on_timing(tally, part, scope);
        g_ptr_array_add(tally->parts, part);

        int failure = open(context, &part->counter, attr, scope, i);
        if (failure)
            return failure;
        opened[i] = &part->counter;
    }
    return 0;
}

int pmu_tally_open_cpu(PmuTally *tally, struct pmu_scope scope, pmu_opener *open, void *context)
{
    return open_events(tally, scope, pmu_machine_core_of(&tally->plan->backend->machine, scope.cpu),
                       open, context);
}

static int open_plainly(void *backend, struct pmu_counter *counter, struct perf_event_attr attr,
                        struct pmu_scope scope, size_t index)
{
    return pmu_counter_open(counter, backend, &attr, scope);
}

static int open_on_all_cpus(PmuTally *tally, struct pmu_scope scope)
{
    const struct pmu_backend *backend = tally->plan->backend;
    int failure = 0;
    for (unsigned core = 0; core < MAX(backend->machine.core_count, 1) && !failure; core++)
        failure = open_events(tally, scope, core, open_plainly, (void *)backend);
    return failure;
}

int pmu_tally_add_spares(PmuTally *tally, struct pmu_scope scope)
{
    return open_on_all_cpus(tally, scope);
}

int pmu_tally_count(PmuTally *tally, struct pmu_scope scope)
{
    int failure = scope.cpu < 0 ? open_on_all_cpus(tally, scope)
                                : pmu_tally_open_cpu(tally, scope, open_plainly,
                                                     (void *)tally->plan->backend);
    return failure ? failure : pmu_tally_add_clock(tally, scope);
}

bool pmu_tally_count_child(PmuTally *tally, pid_t child, GError **error)
{
    int failure = pmu_tally_count(tally, (struct pmu_scope){child, -1});
    return !failure || pmu_fail(failure, error);
}

static void close_parts(const GPtrArray *parts, pid_t tid)
{
    for (guint i = 0; i < parts->len; i++)
        if (((struct part *)parts->pdata[i])->counter.pid == tid)
            pmu_counter_close(&((struct part *)parts->pdata[i])->counter);
}

void pmu_tally_close_thread(PmuTally *tally, pid_t tid)
{
    tally->last_timed[0] = tally->last_timed[1] = 0;
    close_parts(tally->parts, tid);
    close_parts(tally->clocks, tid);
    close_parts(tally->core_clocks, tid);
}

static void switch_all(const GPtrArray *parts, void (*turn)(struct pmu_counter *))
{
    for (guint i = 0; i < parts->len; i++)
        turn(&((struct part *)parts->pdata[i])->counter);
}

void pmu_tally_enable_clocks(PmuTally *tally)
{
    switch_all(tally->clocks, pmu_counter_enable);
}

void pmu_tally_enable(PmuTally *tally)
{
    tally->start = PMU_START_NOW; /* for a CPU that comes later */
    for (guint i = 0; i < tally->parts->len; i++) {
        struct part *part = tally->parts->pdata[i];
        if (!part->is_spare || tally->uses_spares)
            pmu_counter_enable(&part->counter);
    }
    switch_all(tally->core_clocks, pmu_counter_enable);
    pmu_tally_enable_clocks(tally);
}

static void take_bases(const GPtrArray *parts)
{
    for (guint i = 0; i < parts->len; i++) {
        struct part *part = parts->pdata[i];
        pmu_counter_read(&part->counter, &part->base);
    }
}

void pmu_tally_restart(PmuTally *tally)
{
    take_bases(tally->parts);
    take_bases(tally->core_clocks);
    take_bases(tally->clocks);
    if (tally->is_system)
        pmu_busy_time_read(&tally->busy, &tally->plan->backend->machine);
}

void pmu_tally_stop(PmuTally *tally)
{
    switch_all(tally->clocks, pmu_counter_disable);
    switch_all(tally->core_clocks, pmu_counter_disable);
    switch_all(tally->parts, pmu_counter_disable);
    if (tally->is_system)
        pmu_tally_cpu_time(tally);
    tally->is_stopped = true;
}

void pmu_tally_cancel(PmuTally *tally)
{
    switch_all(tally->clocks, pmu_counter_disable);
    take_bases(tally->clocks);
    tally->is_stopped = true;
}

static const struct pmu_count *read_part(struct part *part)
{
    struct pmu_count count;
    if (pmu_counter_read(&part->counter, &count))
        part->last =
            (struct pmu_count){.value = count.value - part->base.value,
                               .time_enabled = count.time_enabled - part->base.time_enabled,
                               .time_running = count.time_running - part->base.time_running};
    return &part->last;
}

static bool is_replaced(const PmuTally *tally, const struct part *part)
{
    return !part->is_spare && tally->plan->events[part->index].event.optional;
}

/* A thread's spares follow its other parts, so each thread is without counters only briefly. */
void pmu_tally_stop_sampling(PmuTally *tally)
{
    tally->uses_spares = true;
    for (guint i = 0; i < tally->parts->len; i++) {
        struct part *part = tally->parts->pdata[i];
        if (part->is_spare)
            pmu_counter_enable(&part->counter);
        else if (is_replaced(tally, part))
            pmu_counter_disable(&part->counter);
    }
    for (guint i = 0; i < tally->parts->len; i++) {
        struct part *part = tally->parts->pdata[i];
        if (part->is_spare) {
            pmu_counter_enable(&part->counter); /* for a copy that was just being inherited */
        } else if (is_replaced(tally, part)) {
            read_part(part);
            pmu_counter_close(&part->counter);
        }
    }
}

static uint64_t sum_clocks(PmuTally *tally)
{
    uint64_t sum = 0;
    for (guint i = 0; i < tally->clocks->len; i++)
        sum += read_part(tally->clocks->pdata[i])->value;
    return sum;
}

uint64_t pmu_tally_cpu_time(PmuTally *tally)
{
    if (!tally->is_system)
        return sum_clocks(tally);
    return tally->is_stopped ? tally->busy.total
                             : pmu_busy_time_read(&tally->busy, &tally->plan->backend->machine);
}

uint64_t pmu_tally_cpu_time_in_all(PmuTally *tally)
{
    uint64_t sum = sum_clocks(tally);
    for (guint i = 0; i < tally->clocks->len; i++)
        sum += ((const struct part *)tally->clocks->pdata[i])->base.value;
    return sum;
}

/* A system-wide counter also runs while its CPU idles, which is left out of its running time. */
static double busy_share(const PmuTally *tally, unsigned core)
{
    uint64_t all = 0;
    for (guint i = 0; tally->is_system && i < tally->clocks->len; i++) {
        const struct part *clock = tally->clocks->pdata[i];
        all += clock->core == core ? clock->last.value : 0;
    }
    if (all == 0)
        return 1;
    bool is_hybrid = pmu_machine_is_hybrid(&tally->plan->backend->machine);
    double busy = is_hybrid ? (double)tally->busy.by_core[core] : (double)tally->busy.total;
    return MAX(busy, 0) / (double)all;
}

/*
 * Before Linux 6.2, a task that ends loses its counters a little before its clock. With short
 * tasks, that would look like a rival for the PMU.
 */
static void leave_out_endings(const PmuTally *tally, struct pmu_totals *totals)
{
    uint64_t enabled = 0;
    for (guint i = 0; i < tally->parts->len; i++) {
        const struct part *part = tally->parts->pdata[i];
        enabled += part->times_counters ? part->last.time_enabled : 0;
    }
    for (size_t i = 0; enabled > 0 && enabled < tally->task_clock && i < tally->plan->count; i++)
        if (pmu_plan_is_per_core(tally->plan, i))
            totals->running[i] = (uint64_t)((double)totals->running[i] / (double)enabled *
                                            (double)tally->task_clock);
}

static void sum_parts(const PmuTally *tally, unsigned only_core, struct pmu_totals *totals)
{
    double busy[ANY_CORE + 1];
    for (unsigned core = 0; core <= ANY_CORE; core++)
        busy[core] = busy_share(tally, core);
    for (guint i = 0; i < tally->parts->len; i++) {
        const struct part *part = tally->parts->pdata[i];
        if (only_core != ANY_CORE && part->core != only_core)
            continue;
        totals->values[part->index] += part->last.value;
        totals->running[part->index] +=
            (uint64_t)((double)part->last.time_running * busy[part->core]);
        if (tally->is_system && tally->plan->events[part->index].event.role == PMU_ROLE_CLOCK)
            totals->values[part->index] = totals->cpu_time;
    }
    leave_out_endings(tally, totals);
}

/* By clocks that stay on its CPUs, or else by the event that ran longest there. */
static uint64_t time_on_core_type(PmuTally *tally, unsigned core)
{
    if (tally->is_system)
        return (uint64_t)MAX(tally->busy.by_core[core], 0);
    const GPtrArray *clocks = tally->core_clocks->len ? tally->core_clocks : tally->clocks;
    uint64_t time = 0;
    for (guint i = 0; i < clocks->len; i++) {
        struct part *clock = clocks->pdata[i];
        time += clock->core == core ? read_part(clock)->value : 0;
    }
    struct pmu_totals there = {0};
    if (time == 0)
        sum_parts(tally, core, &there);
    for (size_t i = 0; i < tally->plan->count; i++)
        time = MAX(time, there.running[i]);
    return time;
}

static void split_among_core_types(PmuTally *tally, struct pmu_totals *totals)
{
    unsigned count = tally->plan->backend->machine.core_count;
    uint64_t all = 0;
    for (unsigned core = 0; core < count; core++)
        all += totals->core_times[core] = time_on_core_type(tally, core);
    for (unsigned core = 0; all > 0 && core < count; core++)
        totals->core_times[core] =
            (uint64_t)((double)totals->core_times[core] / (double)all * (double)totals->cpu_time);
}

void pmu_tally_read(PmuTally *tally, struct pmu_totals *totals)
{
    /* The clock comes first, so that a pause between readings cannot look like starvation. */
    *totals = (struct pmu_totals){.cpu_time = pmu_tally_cpu_time(tally)};
    tally->task_clock = totals->cpu_time;
    if (tally->is_system)
        sum_clocks(tally);
    for (guint i = 0; i < tally->parts->len; i++) {
        struct part *part = tally->parts->pdata[i];
        /* The kernel turns a pinned event off for good when it once finds no counter. */
        if (part->pinned && totals->cpu_time > 0 && !tally->is_stopped)
            pmu_counter_enable(&part->counter);
        read_part(part);
    }
    sum_parts(tally, ANY_CORE, totals);
    if (pmu_machine_is_hybrid(&tally->plan->backend->machine))
        split_among_core_types(tally, totals);
}

void pmu_tally_read_core_type(const PmuTally *tally, unsigned core, struct pmu_totals *totals)
{
    *totals = (struct pmu_totals){0};
    sum_parts(tally, core, totals);
}
