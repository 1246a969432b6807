/*
 * Stops a running thread, takes its sample, and lets it go.
 *
 * We are its tracer only for that moment. At all other times it gets its signals, does its execs
 * and meets its debuggers without us, and it loses nothing if we are killed.
 */
#pragma once

#include "profiler/record/tracer/census.h"
#include "profiler/record/tracer/stack_grab.h"

typedef struct holds Holds;

Holds *holds_new(Census *census, StackGrab *grab); /* which is NULL for samples without stacks */

/* Stops it if it runs, in a tick that stands for `period`. True if its stop should come at once. */
bool holds_catch(Holds *holds, struct traced_thread *thread, uint64_t period,
                 enum encounter encounter);

/* `status` is that of waitid(). */
void holds_serve_stop(Holds *holds, uint32_t tid, int status);

/* In place of that where nothing is sampled, for a command that has asked to be traced. */
void holds_dismiss(uint32_t tid, int status);

/* Call before the thread is reaped. */
void holds_serve_end(Holds *holds, uint32_t tid);

/* Whether a stop is expected that was asked for less than `patience` ago. */
bool holds_are_imminent(const Holds *holds, uint64_t patience);

/* Whether a thread still needs us to let it go. */
bool holds_are_pending(const Holds *holds);
