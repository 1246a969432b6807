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

/* Fills the profile's `account`, and the CPU time of its runs, threads and
 * processes. */
void time_balance_settle(Profile *profile);
