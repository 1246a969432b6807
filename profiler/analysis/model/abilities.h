/*
 * What a trace can tell. Code asks this, and never who wrote the trace.
 *
 * A trace declares it in an Abilities record. load_abilities.h derives it for those that have none.
 */
#pragma once

#include <stdbool.h>

/* Whose conventions the tasks and waits follow, and whose tools a remedy should name. */
enum trace_system {
    SYSTEM_WINDOWS, /* has idle threads, interrupt flags, priorities and wait reasons */
    SYSTEM_LINUX,
};

struct abilities {
    enum trace_system system;
    bool cpu_time;    /* as the kernel charged it, against which the samples can be checked */
    bool stack_roots; /* whether each stack is whole */
    bool names;       /* of functions, and which code spins */
    bool task_ends;   /* of the command and of all that it started, with its exit status */
    bool kernel;      /* time in the kernel is sampled and counted */
    bool waits, wakers, faults;
    bool no_readings;       /* of counters, so a total is the sum of its samples' periods */
    bool no_times, no_cpus; /* samples have only an order, or do not say on which CPU they were */
};
