#include "pmu/tally.h"

#include <errno.h>

#include "pmu/refusal.h"

struct part {
    struct pmu_counter counter;
    size_t index;
    struct pmu_count last; /* stands if the counter stops answering */
};

struct pmu_tally {
    const PmuPlan *plan;
    pid_t pid;
    enum pmu_start start;
    struct pmu_counter task_clock;
    GPtrArray *parts;
    size_t failed_index;
};

static void part_free(void *data)
{
    pmu_counter_close(&((struct part *)data)->counter);
    g_free(data);
}

/* The task clock counts kernel time even where samples of the kernel are forbidden. */
PmuTally *pmu_tally_new(const PmuPlan *plan, pid_t pid, enum pmu_start start, GError **error)
{
    g_autoptr(PmuTally) tally = g_new(PmuTally, 1);
    *tally = (PmuTally){plan, pid, start, .parts = g_ptr_array_new_with_free_func(part_free)};

    struct perf_event_attr attr = pmu_plan_software_attr(plan, PERF_COUNT_SW_TASK_CLOCK, start);
    int failure = pmu_counter_open(&tally->task_clock, plan->backend, &attr,
                                   (struct pmu_scope){.pid = pid, .cpu = -1});
    return !failure || pmu_fail(failure, error) ? g_steal_pointer(&tally) : NULL;
}

void pmu_tally_free(PmuTally *tally)
{
    g_ptr_array_unref(tally->parts);
    pmu_counter_close(&tally->task_clock);
    g_free(tally);
}

static int open_events(PmuTally *tally, int cpu, unsigned core, pmu_opener *open, void *context)
{
    const PmuPlan *plan = tally->plan;
    const struct pmu_counter *opened[PMU_MAX_EVENTS] = {0};

    for (size_t i = 0; i < plan->count; i++) {
        struct perf_event_attr attr;
        bool is_per_core =
            pmu_machine_is_core_event(&plan->backend->machine, &plan->events[i].event.encoding);
        if (!pmu_plan_attr(plan, i, core, tally->start, &attr) || (cpu < 0 && core && !is_per_core))
            continue;

        struct pmu_scope scope = {tally->pid, cpu, opened[pmu_plan_leader(plan, i)],
                                  plan->any_stacks};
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

int pmu_tally_open_cpu(PmuTally *tally, int cpu, pmu_opener *open, void *context)
{
    return open_events(tally, cpu, pmu_machine_core_of(&tally->plan->backend->machine, cpu), open,
                       context);
}

static int open_plainly(void *backend, struct pmu_counter *counter, struct perf_event_attr attr,
                        struct pmu_scope scope, size_t index)
{
    return pmu_counter_open(counter, backend, &attr, scope);
}

bool pmu_tally_open(PmuTally *tally, GError **error)
{
    const struct pmu_backend *backend = tally->plan->backend;
    int failure = 0;
    for (unsigned core = 0; core < MAX(backend->machine.core_count, 1) && !failure; core++)
        failure = open_events(tally, -1, core, open_plainly, (void *)backend);
    if (failure != EINVAL)
        return !failure || pmu_fail(failure, error);

    g_set_error(error, PMU_ERROR, PMU_ERROR_RESOURCES,
                "%s opens alone, but the kernel cannot fit it into its group. Split the group.",
                tally->plan->events[tally->failed_index].event.name);
    return false;
}

void pmu_tally_reset(PmuTally *tally)
{
    g_ptr_array_set_size(tally->parts, 0);
}

void pmu_tally_stop(PmuTally *tally)
{
    for (guint i = 0; i < tally->parts->len; i++)
        pmu_counter_disable(&((struct part *)tally->parts->pdata[i])->counter);
    pmu_counter_disable(&tally->task_clock);
}

uint64_t pmu_tally_cpu_time(PmuTally *tally)
{
    struct pmu_count count;
    pmu_counter_read(&tally->task_clock, &count);
    return count.value;
}

void pmu_tally_read(PmuTally *tally, struct pmu_totals *totals)
{
    /* The clock comes first, so that a pause between readings cannot look like starvation. */
    *totals = (struct pmu_totals){.cpu_time = pmu_tally_cpu_time(tally)};
    for (guint i = 0; i < tally->parts->len; i++) {
        struct part *part = tally->parts->pdata[i];
        struct pmu_count count;
        if (pmu_counter_read(&part->counter, &count))
            part->last = count;
        totals->values[part->index] += part->last.value;
        totals->running[part->index] += part->last.time_running;
    }
}
