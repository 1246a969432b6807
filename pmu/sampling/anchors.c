#include "pmu/sampling/anchors.h"

#include "base/time_units.h"
#include "pmu/planning/periods.h"

enum {
    FORKS_FOR_AN_ANCHOR = 4,
    /* Each fork counts for this much recency, so that passers-by do not oust a busy parent. */
    STANDING_NS = 10 * MS,
    MOST_FORKS = 100,
};

static void settle(struct anchor *parent, const PmuPlan *plan, bool on)
{
    bool is_worth_it = parent->forks >= FORKS_FOR_AN_ANCHOR ||
                       parent->forks * plan->timer_period_ns > PMU_TOLERATED_TIMER_LOSS_NS;
    if (!on || !is_worth_it) {
        pmu_counter_close(&parent->counter);
    } else if (!pmu_counter_is_open(&parent->counter)) {
        struct perf_event_attr attr =
            pmu_plan_software_attr(plan, PERF_COUNT_SW_DUMMY, PMU_START_NOW);
        attr.inherit = 0;
        if (pmu_counter_open(&parent->counter, plan->backend, &attr,
                             (struct pmu_scope){(pid_t)parent->tid, -1}) != 0)
            parent->forks = 0;
    }
}

void anchors_set(struct anchors *anchors, const PmuPlan *plan, bool on)
{
    anchors->are_on = on;
    for (size_t i = 0; i < MOST_ANCHORS; i++)
        settle(&anchors->parents[i], plan, on);
}

static uint64_t standing(const struct anchor *parent)
{
    return parent->last_fork + (uint64_t)parent->forks * STANDING_NS;
}

static struct anchor *place_of(struct anchors *anchors, uint32_t tid)
{
    struct anchor *least = anchors->parents;
    for (size_t i = 0; i < MOST_ANCHORS; i++) {
        if (anchors->parents[i].tid == tid)
            return &anchors->parents[i];
        if (standing(&anchors->parents[i]) < standing(least))
            least = &anchors->parents[i];
    }
    pmu_counter_close(&least->counter);
    *least = (struct anchor){tid};
    return least;
}

void anchors_see_fork(struct anchors *anchors, const PmuPlan *plan, uint32_t parent, uint64_t time)
{
    struct anchor *place = place_of(anchors, parent);
    place->forks = MIN(place->forks + 1, MOST_FORKS);
    place->last_fork = time;
    settle(place, plan, anchors->are_on);
}
