/*
 * Balances the samples against the CPU time that the kernel charged.
 *
 * The task clock gives the total, and switch records split it among the threads. What a thread's
 * samples do not cover becomes gaps, each under the cause that the evidence supports; a remainder
 * without evidence stays unexplained.
 */
#pragma once

#include "profiler/analysis/profile.h"

/* Fills the profile's `account` and `gaps`, and the CPU time of its threads and processes. */
void account_settle(Profile *profile);
