/*
 * What the kernel has charged the whole target. The threads that were seen give a lower bound. The
 * accounts of their processes add those that came and went between two looks.
 */
#pragma once

#include "profiler/record/tracer/traced.h"
#include "profiler/record/tracer/tracer.h"
#include "profiler/system/family.h"

struct totals {
    Family *family;
    struct family_usage base; /* at the start */
    bool has_command;
    bool has_left_out; /* children, whose time their parents' accounts would bring in */
    uint64_t seen_time, seen_switches;
    struct tracer_totals now;
};

struct totals totals_new(bool has_command);

/* Counts from 0 again. */
void totals_restart(struct totals *totals);

/* Takes a thread's new reading. True if its CPU time has grown. */
bool totals_charge(struct totals *totals, struct traced_thread *thread, struct task_charge charge,
                   bool is_sampling);

/* Brings `now` up to date. */
void totals_read(struct totals *totals);
