/*
 * Whether a stop shows a thread at a random moment of its CPU time. Only such a stop is a sample.
 * The time of one that is turned down goes to the thread's later samples.
 */
#pragma once

#include "profiler/record/tracer/traced.h"

/* Such a thread has gone so long without a sample that it takes any. */
bool fairness_is_starved(const struct traced_thread *thread, uint64_t period);

/* False if the stop would be turned down, wherever it came. */
bool fairness_is_possible(const struct traced_thread *thread, enum encounter encounter,
                          uint64_t period);

/* Call at the stop, with a fresh charge. */
bool fairness_holds(const struct traced_thread *thread, bool is_in_call, uint64_t period);
