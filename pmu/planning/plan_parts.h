/* What the files that make a plan share. */
#pragma once

#include "pmu/planning/plan.h"

/* A bit for each index in the plan. */
typedef uint64_t pmu_event_set;

static inline pmu_event_set pmu_only_event(size_t index)
{
    return UINT64_C(1) << index;
}

/*
 * Opens events on ourselves as one group that never starts, so that the kernel judges them. Returns
 * 0 or an errno.
 */
int pmu_plan_try(const PmuPlan *plan, const struct perf_event_attr *attrs, size_t count);

/* The same for those events of the set that count on one type of core. */
int pmu_plan_try_set(const PmuPlan *plan, pmu_event_set events, unsigned core, bool with_watchdog);

/* Decides what is pinned, split or takes turns. False for a group that could never run. */
bool pmu_plan_fit(PmuPlan *plan, GError **error);
