/* From the options of `record` or `top` to what will be programmed. */
#pragma once

#include "pmu/planning/plan.h"
#include "profiler/cli/record_options.h"

/* Starts zeroed. */
typedef struct record_plan {
    struct pmu_backend backend;
    struct pmu_plan_request request;
    GArray *events;
    PmuPlan *plan;
} RecordPlan;

void record_plan_clear(RecordPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordPlan, record_plan_clear)

/* Each returns 0 or the exit status. The first only checks, and the second tries the events. */
int record_plan_prepare(RecordPlan *plan, const struct command *command, RecordOptions *given);
int record_plan_make(RecordPlan *plan, const RecordOptions *given);
