/*
 * A perf.data file in the terms of a recording: its events as a plan, and what it is able to tell.
 *
 * The first cpu-clock or task-clock that was sampled is the timer. Many files have none.
 */
#pragma once

#include "profiler/perf_data/perf_survey.h"
#include "profiler/record/convert/preamble.h"

#define REPLAY_NO_SOURCE UINT32_MAX

typedef struct replay_plan {
    const PerfFile *file;
    const PerfSurvey *survey;
    PmuPlan *plan;
    struct pmu_backend backend;
    struct event_source_facts facts; /* all but the world */
    uint32_t *sources;               /* by event of the file, as in struct task_event */
    struct pmu_totals totals;        /* of `perf stat record` */
    GStringChunk *text;
    uint64_t delay_ns; /* before the first sample, which the trace leaves out */
} ReplayPlan;

ReplayPlan *replay_plan_new(const PerfFile *file, const PerfSurvey *survey, GError **error);
void replay_plan_free(ReplayPlan *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplayPlan, replay_plan_free)

struct preamble replay_plan_preamble(const ReplayPlan *replay);

/* What a sample of that source stands for, unless it has a period of its own. */
uint64_t replay_plan_period(const ReplayPlan *replay, uint32_t source);
