/* Turns perf's records, in time order, into neutral events. */
#pragma once

#include "profiler/record/replay/replay_kernel.h"
#include "profiler/record/replay/replay_plan.h"

typedef struct replay_records ReplayRecords;

ReplayRecords *replay_records_new(const ReplayPlan *replay, ReplayKernel *kernel);
void replay_records_free(ReplayRecords *records);

void replay_records_take(ReplayRecords *records, const struct perf_record *record,
                         task_event_handler *handler, void *context);

/* Tells of the losses that perf has only summed up at its end. */
void replay_records_finish(ReplayRecords *records, uint64_t time, task_event_handler *handler,
                           void *context);
