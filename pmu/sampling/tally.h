/*
 * The running totals of a plan's events, and the task clock against which they are checked.
 *
 * An event may be open many times: on each CPU for sampling, or on each core PMU for counting.
 * Values and running times are summed, and only the sum is compared with the task clock, since each
 * part is "enabled" whenever the task runs anywhere.
 *
 * The whole system has no task clock: the time that its CPUs were not idle stands in for it.
 */
#pragma once

#include "pmu/diagnosis.h"
#include "pmu/planning/plan.h"

typedef struct pmu_tally PmuTally;

/* Empty. */
PmuTally *pmu_tally_new(const PmuPlan *plan, enum pmu_start start);
void pmu_tally_free(PmuTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmuTally, pmu_tally_free)

/* Called for each counter as it is opened. Returns 0 or an errno. */
typedef int pmu_opener(void *context, struct pmu_counter *counter, struct perf_event_attr attr,
                       struct pmu_scope scope, size_t index);

/* Each of these returns 0 or an errno. The task clock is never in a hardware group. */
int pmu_tally_add_clock(PmuTally *tally, struct pmu_scope scope);

/* Opens the plan's events in their groups on the scope's CPU. */
int pmu_tally_open_cpu(PmuTally *tally, struct pmu_scope scope, pmu_opener *open, void *context);

/* Opens the default events once more on a task, to count them after pmu_tally_stop_sampling(). */
int pmu_tally_add_spares(PmuTally *tally, struct pmu_scope scope);

/* Closes the default events on each CPU, and opens no more. Their totals go on in the spares. */
void pmu_tally_stop_sampling(PmuTally *tally);

/* Opens them for counting, and the task clock with them. */
int pmu_tally_count(PmuTally *tally, struct pmu_scope scope);

/* Counts one of our children, or explains why not. */
bool pmu_tally_count_child(PmuTally *tally, pid_t child, GError **error);

/* Closes all that was opened on this thread. */
void pmu_tally_close_thread(PmuTally *tally, pid_t tid);

void pmu_tally_enable(PmuTally *tally);
void pmu_tally_enable_clocks(PmuTally *tally);

/* Counts from 0 again. Enabling a thousand threads takes a while, so totals begin only after it. */
void pmu_tally_restart(PmuTally *tally);

void pmu_tally_stop(PmuTally *tally);

/* In place of ever enabling it: all totals stay 0. */
void pmu_tally_cancel(PmuTally *tally);
uint64_t pmu_tally_cpu_time(PmuTally *tally);
void pmu_tally_read(PmuTally *tally, struct pmu_totals *totals);

/* The values and running times that one type of core had at the last reading. */
void pmu_tally_read_core_type(const PmuTally *tally, unsigned core, struct pmu_totals *totals);

/* Of a task, including what its clock counted before the restart. */
uint64_t pmu_tally_cpu_time_in_all(PmuTally *tally);
