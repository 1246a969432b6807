/* Tells apart the rows of waits that are made from one place, by the callers further up. */
#pragma once

#include "profiler/analysis/views/stack_sums.h"

/*
 * For each sum, the callers at which its stack parts from the others of its kind and call site,
 * nearest first, as in "ProcSleep < heap_update". NULL for one that has no such others.
 */
GPtrArray *wait_names_tell_apart(const StackSums *sums);
