/*
 * The running totals of a plan's events, and the task clock against which they are checked.
 *
 * An event may be open many times: on each CPU for sampling, or on each core PMU for counting.
 * Values and running times are summed, and only the sum is compared with the task clock, since each
 * part is "enabled" whenever the task runs anywhere.
 */
#pragma once

#include "pmu/diagnosis.h"
#include "pmu/plan.h"

typedef struct pmu_tally PmuTally;

/* With only the task clock, which is never in a hardware group. */
PmuTally *pmu_tally_new(const PmuPlan *plan, pid_t pid, enum pmu_start start, GError **error);
void pmu_tally_free(PmuTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmuTally, pmu_tally_free)

/* Called for each counter as it is opened. Returns 0 or an errno. */
typedef int pmu_opener(void *context, struct pmu_counter *counter, struct perf_event_attr attr,
                       struct pmu_scope scope, size_t index);

/* Opens the plan's events in their groups on one CPU. Returns 0 or an errno. */
int pmu_tally_open_cpu(PmuTally *tally, int cpu, pmu_opener *open, void *context);

/* Opens them for counting, wherever the task runs. */
bool pmu_tally_open(PmuTally *tally, GError **error);

/* Forgets all counters but the task clock. */
void pmu_tally_reset(PmuTally *tally);

void pmu_tally_stop(PmuTally *tally);
uint64_t pmu_tally_cpu_time(PmuTally *tally);
void pmu_tally_read(PmuTally *tally, struct pmu_totals *totals);
