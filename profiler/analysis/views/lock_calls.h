/*
 * The CPU time inside the calls that take and release each lock.
 *
 * A sample does not show which lock its call is about, so it goes by its callers. A call that takes
 * a lock belongs to those that were waited for from that very place. One that releases belongs to
 * those that it was seen to wake, or else to those taken under its nearest callers. Where several
 * fit, they share it by their number of waits.
 */
#pragma once

#include "profiler/analysis/model/locks.h"
#include "profiler/analysis/tables/selection.h"

/* Seconds, by lock. The caller frees them. */
double *lock_calls_cpu_time(const Profile *profile, const Locks *locks, struct selection selection);
