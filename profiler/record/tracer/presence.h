/*
 * Whether a thread is on a CPU at this very moment. A census is too old for that: a thread that ran
 * then and still runs is never in the first part of a burst.
 */
#pragma once

#include "profiler/record/tracer/task_files.h"

/* Starts as zeros. */
struct presence {
    uint64_t switches, cpu_time; /* at the last look */
    int64_t surplus;             /* of arrivals over switches, while it is off a CPU */
};

enum presence_verdict {
    PRESENCE_UNKNOWN, /* the kernel does not say */
    PRESENCE_OFF_CPU,
    PRESENCE_ON_CPU,
};

/* Also reads `state`, if wanted, and the charge. That comes last, so that a stop can follow. */
enum presence_verdict presence_look(struct presence *presence, struct task_files *files,
                                    struct task_state *state, struct task_charge *charge);
