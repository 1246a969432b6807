/* Runs a small, known workload in a child process under a plan, to see what really counts. */
#pragma once

#include "pmu/diagnosis.h"
#include "pmu/sampling/tally.h"

#define PROBE_LOOP_INSTRUCTIONS UINT64_C(300000000)

enum probe_workload {
    PROBE_LOOP,  /* exactly PROBE_LOOP_INSTRUCTIONS, with a few naps in between */
    PROBE_MIXED, /* a few milliseconds of page faults, cache misses, branches and naps */
};

struct probe_result {
    struct pmu_totals totals;
    uint64_t timer_samples;
    uint64_t samples[PMU_MAX_EVENTS];
    uint64_t lost, switches;
};

struct probe_options {
    enum probe_workload workload;
    bool switches;       /* asks for switch records too */
    unsigned core_types; /* a bit for each type of core on which it may run; 0 for any */
};

/* Whether our affinity includes a CPU of one of those types. */
bool pmu_probe_may_run_on(const struct pmu_machine *machine, unsigned core_types);

/* Samples if the plan has a timer, and else counts. */
bool pmu_probe(const PmuPlan *plan, struct probe_options options, struct probe_result *result,
               GError **error);

struct pmu_diagnosis probe_diagnosis(const PmuPlan *plan, const struct probe_result *result,
                                     size_t index);
