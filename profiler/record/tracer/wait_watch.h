/*
 * Waits, as far as they can be sampled. Each tick shows what each thread is doing, and that is
 * taken to hold until the next. Times are then right on average, though most short waits are never
 * seen.
 */
#pragma once

#include "profiler/record/tracer/census.h"
#include "profiler/record/tracer/stack_grab.h"

/* Tells of a switch for each thread whose activity has changed. */
void wait_watch_tell_switches(Census *census);

/* Tells where the thread is blocked, if that is news. It is not stopped for this. */
void wait_watch_look(Census *census, StackGrab *grab, struct traced_thread *thread);
