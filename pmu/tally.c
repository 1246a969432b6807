#include "pmu/tally.h"

#include <errno.h>

#include "pmu/contention.h"
#include "pmu/refusal.h"

struct part {
    struct pmu_counter counter;
    size_t index;
    struct pmu_count base; /* what it had counted when all had started */
    struct pmu_count last; /* stands if the counter stops answering */
};

struct pmu_tally {
    const PmuPlan *plan;
    enum pmu_start start;
    GPtrArray *parts, *clocks;
    size_t failed_index;

    bool is_system, is_stopped;
    uint64_t start_time, start_idle, busy_time;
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
                        g_ptr_array_new_with_free_func(part_free)};
    return tally;
}

void pmu_tally_free(PmuTally *tally)
{
    g_ptr_array_unref(tally->parts);
    g_ptr_array_unref(tally->clocks);
    g_free(tally);
}

/* The task clock counts kernel time even where samples of the kernel are forbidden. */
int pmu_tally_add_clock(PmuTally *tally, struct pmu_scope scope)
{
    tally->is_system = scope.pid < 0;
    enum perf_sw_ids kind = scope.cpu < 0 ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_CPU_CLOCK;
    struct perf_event_attr attr = pmu_plan_software_attr(tally->plan, kind, tally->start);
    struct part *clock = g_new0(struct part, 1);
    g_ptr_array_add(tally->clocks, clock);
    return pmu_counter_open(&clock->counter, tally->plan->backend, &attr, scope);
}

static int open_events(PmuTally *tally, struct pmu_scope scope, unsigned core, pmu_opener *open,
                       void *context)
{
    const PmuPlan *plan = tally->plan;
    const struct pmu_counter *opened[PMU_MAX_EVENTS] = {0};

    for (size_t i = 0; i < plan->count; i++) {
        struct perf_event_attr attr;
        bool is_per_core =
            pmu_machine_is_core_event(&plan->backend->machine, &plan->events[i].event.encoding) ||
            pmu_machine_is_core_event(&plan->backend->machine,
                                      &plan->events[pmu_plan_leader(plan, i)].event.encoding);
        if (!pmu_plan_attr(plan, i, core, tally->start, &attr) ||
            (scope.cpu < 0 && core && !is_per_core))
            continue;

        if (scope.cpu >= 0 && plan->events[i].event.role == PMU_ROLE_CLOCK)
            attr.config = PERF_COUNT_SW_CPU_CLOCK; /* a CPU has no task clock */
        scope.leader = opened[pmu_plan_leader(plan, i)];
        scope.with_stacks = plan->any_stacks;
        if (scope.leader) /* a member goes with its leader */
            attr.disabled = attr.enable_on_exec = 0;
        struct part *part = g_new0(struct part, 1);
        part->index = tally->failed_index = i;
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

int pmu_tally_count(PmuTally *tally, struct pmu_scope scope)
{
    const struct pmu_backend *backend = tally->plan->backend;
    int failure =
        scope.cpu < 0 ? 0 : pmu_tally_open_cpu(tally, scope, open_plainly, (void *)backend);
    for (unsigned core = 0; scope.cpu < 0 && core < MAX(backend->machine.core_count, 1) && !failure;
         core++)
        failure = open_events(tally, scope, core, open_plainly, (void *)backend);
    return failure ? failure : pmu_tally_add_clock(tally, scope);
}

void pmu_tally_blame_group(const PmuTally *tally, GError **error)
{
    g_set_error(error, PMU_ERROR, PMU_ERROR_RESOURCES,
                "%s opens alone, but the kernel cannot fit it into its group. Split the group.",
                tally->plan->events[tally->failed_index].event.name);
}

bool pmu_tally_count_child(PmuTally *tally, pid_t child, GError **error)
{
    int failure = pmu_tally_count(tally, (struct pmu_scope){child, -1});
    if (failure != EINVAL)
        return !failure || pmu_fail(failure, error);
    pmu_tally_blame_group(tally, error);
    return false;
}

static void close_parts(const GPtrArray *parts, pid_t tid)
{
    for (guint i = 0; i < parts->len; i++)
        if (((struct part *)parts->pdata[i])->counter.pid == tid)
            pmu_counter_close(&((struct part *)parts->pdata[i])->counter);
}

void pmu_tally_close_thread(PmuTally *tally, pid_t tid)
{
    close_parts(tally->parts, tid);
    close_parts(tally->clocks, tid);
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
    switch_all(tally->parts, pmu_counter_enable);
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
    take_bases(tally->clocks);
    tally->start_time = pmu_now();
    tally->start_idle = tally->is_system ? pmu_contention_read("").idle_ns : 0;
}

void pmu_tally_stop(PmuTally *tally)
{
    switch_all(tally->clocks, pmu_counter_disable);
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
                               .time_running = count.time_running - part->base.time_running};
    return &part->last;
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
    if (!tally->is_stopped) {
        uint64_t idle = pmu_contention_read("").idle_ns - tally->start_idle;
        uint64_t all = (pmu_now() - tally->start_time) * tally->clocks->len;
        tally->busy_time = MAX(tally->busy_time, all - MIN(idle, all));
    }
    return tally->busy_time;
}

uint64_t pmu_tally_cpu_time_in_all(PmuTally *tally)
{
    uint64_t sum = sum_clocks(tally);
    for (guint i = 0; i < tally->clocks->len; i++)
        sum += ((const struct part *)tally->clocks->pdata[i])->base.value;
    return sum;
}

/* A system-wide counter also runs while its CPU idles. Restates running times as busy time. */
static void leave_out_idle_time(PmuTally *tally, struct pmu_totals *totals)
{
    uint64_t all = sum_clocks(tally);
    for (size_t i = 0; all > 0 && i < tally->plan->count; i++) {
        totals->running[i] =
            (uint64_t)((double)totals->running[i] / (double)all * (double)totals->cpu_time);
        if (tally->plan->events[i].event.role == PMU_ROLE_CLOCK)
            totals->values[i] = totals->cpu_time;
    }
}

void pmu_tally_read(PmuTally *tally, struct pmu_totals *totals)
{
    /* The clock comes first, so that a pause between readings cannot look like starvation. */
    *totals = (struct pmu_totals){.cpu_time = pmu_tally_cpu_time(tally)};
    for (guint i = 0; i < tally->parts->len; i++) {
        struct part *part = tally->parts->pdata[i];
        totals->values[part->index] += read_part(part)->value;
        totals->running[part->index] += part->last.time_running;
    }
    if (tally->is_system)
        leave_out_idle_time(tally, totals);
}
