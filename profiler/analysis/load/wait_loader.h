/*
 * Loading, the part about switches and wake-ups: it cuts each thread's life into stints.
 *
 * What a thread did before its first switch is told by that switch, and a thread that is sampled
 * is running, whatever record was lost.
 */
#pragma once

#include "profiler/analysis/load/stack_loader.h"
#include "profiler/analysis/load/stack_owner.h"

typedef struct wait_loader WaitLoader;

WaitLoader *wait_loader_new(Profile *profile, CodeLoader *code, TaskLoader *tasks,
                            StackLoader *stacks);
void wait_loader_free(WaitLoader *waits);

/* Each gives the owner of the stack that may follow. */
struct stack_owner wait_loader_switch(WaitLoader *waits, const struct etl_record *record,
                                      uint64_t time);
struct stack_owner wait_loader_ready(WaitLoader *waits, const struct etl_record *record,
                                     uint64_t time);

void wait_loader_sampled(WaitLoader *waits, const struct sample *sample);

/* Takes Waits, Blocked and Variable records, and ignores the rest. */
void wait_loader_apply_meta(WaitLoader *waits, const struct meta *meta, uint64_t time);

/* Ends the open stints. The profile's `begin` and `end` must be known. */
void wait_loader_finish(WaitLoader *waits);
