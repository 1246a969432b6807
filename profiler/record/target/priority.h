/*
 * Among hundreds of busy threads, a fair share of the CPU is too little to drain the rings. But the
 * scheduler takes a high priority for a heavy load, and crowds the target onto the other CPUs. So
 * the recorder has the highest only while it needs it. Its children start at the normal one.
 */
#pragma once

#include "profiler/system/load.h"

enum priority {
    PRIORITY_NOT_OURS, /* we lack the privilege, or the user has chosen one */
    PRIORITY_RAISED,
    PRIORITY_HIGHEST,
    PRIORITY_REAL_TIME,
};

enum priority priority_raise(void);

void priority_fit(enum priority *priority, const struct load *load);

/* To the lowest real-time one, if permitted. That preempts the command even beside an idle CPU. */
void priority_hurry(enum priority *priority);
