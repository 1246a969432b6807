/* Copies the stack of a thread that stands still. */
#pragma once

#include <glib.h>

#include "profiler/record/runtimes/python/python_sites.h"
#include "profiler/record/tracer/stopped.h"

typedef struct stack_grab StackGrab;

StackGrab *stack_grab_new(const PythonSites *python_sites);

/* Adds the Python frames of the event's thread, which must stand still. */
void stack_grab_glance(StackGrab *grab, struct task_event *event);

/*
 * Each fills in the sample's stack, which lasts until the next call. `first_sp` is where the
 * process's first stack began.
 */
void stack_grab_stopped(StackGrab *grab, const struct stopped *stopped, uint64_t first_sp,
                        struct event_sample *sample);
void stack_grab_blocked(StackGrab *grab, uint32_t tid, uint64_t sp, uint64_t first_sp,
                        struct event_sample *sample);
