/*
 * Balances the samples against the CPU time that the kernel charged.
 *
 * The task clock gives the total, and switch records split it among the threads. What a thread's
 * samples do not cover becomes gaps, each under the cause that the evidence supports; a remainder
 * without evidence stays unexplained. The task clock also runs while a hypervisor has taken the
 * CPU, so the gaps that this caused are taken off the CPU time.
 */
#pragma once

#include "base/time_units.h"
#include "profiler/analysis/model/profile.h"

/* Any run misses a sample or two, which needs no cause. */
#define PERIODS_MISSED_AT_THE_ENDS 2

/* Starting and ending a very short process takes up to about a quarter of its resource usage. */
#define MOST_USUAL_OUTSIDE_SHARE 0.4
#define LEAST_NOTABLE_OUTSIDE_NS (10 * MS)

/* Fills the profile's `account`, `gaps` and `thefts`, and the CPU time of its runs, threads and
 * processes. */
void account_settle(Profile *profile);

/* NULL if stolen time can be told from CPU time in this trace. */
const char *account_why_steal_is_unknown(const Profile *profile);
