/* Which events new tasks inherit, and how some are turned on, off or given up while it records. */
#include <sys/resource.h>

#include "base/time_units.h"
#include "pmu/planning/periods.h"
#include "pmu/sampling/sampler_parts.h"
#include "pmu/sampling/unit_costs.h"

enum {
    /* Up to here, all events together cost a new task a tenth of a millisecond. */
    FEW_CPUS = 8,
    /* Attaching takes a descriptor for each event on each thread. */
    MOST_DESCRIPTORS = 32768,
    /* Two events give one happening times that are less than this apart. */
    SAME_MOMENT_NS = MS,
};

static uint64_t count_threads(const struct pmu_target *target)
{
    if (target->kind != PMU_TARGET_PROCESSES)
        return 1;
    g_autoptr(GArray) pids = target->list_family ? target->list_family(target->pids)
                                                 : g_array_copy((GArray *)target->pids);
    uint64_t count = 0;
    for (guint i = 0; i < pids->len; i++) {
        g_autoptr(GArray) tids = pmu_list_threads(g_array_index(pids, pid_t, i));
        count += tids->len;
    }
    return count;
}

static uint64_t descriptors_to_spare(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    return MIN(limit.rlim_cur / 2, MOST_DESCRIPTORS);
}

static uint32_t count_sampled(const PmuPlan *plan, bool defaults)
{
    uint32_t count = 0;
    for (size_t i = 0; i < plan->count; i++)
        count += !plan->events[i].problem && plan->events[i].event.optional == defaults;
    return count;
}

/* On one CPU: the timer, those that the user named, and those of waits and faults. */
static uint32_t count_needed(const PmuPlan *plan)
{
    uint32_t of_waits = 1U + plan->kernel_permitted + (plan->waking.problem ? 0 : 2);
    return 1 + count_sampled(plan, false) + (plan->waits ? of_waits : 0) + (plan->faults ? 2 : 0);
}

void pmu_sampler_plan_inheritance(PmuSampler *sampler)
{
    const PmuPlan *plan = sampler->options.plan;
    const struct pmu_target *target = &sampler->options.target;
    sampler->timer_tells_tasks_from = UINT64_MAX;
    if (!plan->timer_period_ns || target->kind >= PMU_TARGET_CGROUP)
        return;

    uint32_t cpus = sampler->cpus->len;
    uint32_t needed = count_needed(plan);
    uint32_t details = 1U + !plan->waits;
    uint32_t comforts = count_sampled(plan, true) + plan->may_be_brisk;
    bool is_crowded =
        target->kind == PMU_TARGET_PROCESSES &&
        count_threads(target) * cpus * (needed + details + comforts) > descriptors_to_spare();
    uint32_t brisk = plan->may_be_brisk && !is_crowded;
    if (is_crowded)
        pmu_tally_stop_sampling(sampler->tally);
    else
        details += count_sampled(plan, true);
    sampler->facts.inheritance =
        (struct pmu_inheritance){(needed + details + brisk) * cpus,
                                 brisk * cpus,
                                 details * cpus,
                                 cpus > FEW_CPUS ? pmu_unit_cost_of_inheriting(plan) : 0,
                                 cpus > FEW_CPUS,
                                 is_crowded};
}

static void for_all(const GPtrArray *counters, void (*act)(struct pmu_counter *))
{
    for (guint i = 0; i < counters->len; i++)
        act(counters->pdata[i]);
}

/* The usual timer runs on, so that no moment lacks a timer or has two that count. */
void pmu_sampler_set_brisk(PmuSampler *sampler, bool on)
{
    if (on)
        for_all(sampler->brisk_timers, pmu_counter_enable);
    if (on != sampler->is_brisk) {
        sampler->was_brisk = sampler->is_brisk;
        sampler->is_brisk = on;
        sampler->brisk_changed = pmu_now();
    }
    if (!on)
        for_all(sampler->brisk_timers, pmu_counter_disable);
}

void pmu_sampler_set_anchored(PmuSampler *sampler, bool on)
{
    anchors_set(&sampler->anchors, sampler->options.plan, on);
}

void pmu_sampler_drop_brisk(PmuSampler *sampler)
{
    pmu_sampler_set_brisk(sampler, false);
    for_all(sampler->brisk_timers, pmu_counter_close);
}

void pmu_sampler_drop_details(PmuSampler *sampler)
{
    sampler->timer_tells_tasks_from = pmu_now() + SAME_MOMENT_NS;
    sampler->handover_end = UINT64_MAX;
    g_usleep(2 * SAME_MOMENT_NS / 1000);
    pmu_tally_stop_sampling(sampler->tally);
    if (!sampler->options.plan->waits)
        for_all(sampler->switches, pmu_counter_close);
    for_all(sampler->task_events, pmu_counter_close);
    sampler->handover_end = pmu_now() + SAME_MOMENT_NS;
}

static bool tells_of_a_task(enum task_event_kind kind)
{
    return kind >= EVENT_MMAP && kind <= EVENT_EXIT;
}

/* While both events tell of tasks, the first copy of each record counts. */
static bool is_first_copy(PmuSampler *sampler, const struct channel *from,
                          const struct task_event *record)
{
    bool is_from_timer = from->role != CHANNEL_TASKS;
    if (is_from_timer && record->time < sampler->timer_tells_tasks_from)
        return false;
    if (record->time > sampler->handover_end)
        return true;
    uint32_t *lead =
        pair_map_slot(&sampler->copies,
                      record->kind == EVENT_MMAP ? record->mmap.start : record->kind, record->tid);
    const uint32_t even = 1U << 31; /* each copy moves it one way or the other */
    *lead = (*lead ? *lead : even) + (is_from_timer ? 1U : -1U);
    return is_from_timer ? *lead > even : *lead < even;
}

uint64_t pmu_sampler_own_period(const PmuSampler *sampler, uint64_t time)
{
    bool is_brisk = time >= sampler->brisk_changed ? sampler->is_brisk : sampler->was_brisk;
    return is_brisk ? PMU_BRISK_PERIOD_NS : 0;
}

bool pmu_sampler_choose(PmuSampler *sampler, const struct channel *from,
                        const struct task_event *record)
{
    if (record->kind == EVENT_FORK && sampler->facts.inheritance.all)
        anchors_see_fork(&sampler->anchors, sampler->options.plan, record->parent.tid,
                         record->time);
    if (tells_of_a_task(record->kind))
        return is_first_copy(sampler, from, record);
    return record->kind != EVENT_SAMPLE || record->source != 0 ||
           record->sample.period == pmu_sampler_own_period(sampler, record->time);
}
