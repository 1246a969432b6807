/* Counters, and their readings in each run of the command. */
#pragma once

#include "pmu/diagnosis.h"
#include "profiler/trace/meta.h"

struct counter {
    struct meta_counter about;
    enum pmu_role role;
    bool is_software;
    uint32_t source; /* of its samples; 0 if it was only counted */
    uint64_t throttles, throttled_time;
};

/* One run of the command. A recording has one, and `stat -r` several. */
struct run {
    uint64_t start, end;
    uint64_t cpu_time;    /* of the task clock, at the last reading */
    uint64_t hidden_time; /* beside that, in processes that could not be counted */
    uint64_t stolen_time; /* in the task clock, but taken by a hypervisor; only for `stat` */
    struct meta_peak_memory peak_memory; /* zeroed if unknown */
    struct meta_usage usage;             /* all NO_TIME if unknown */
    struct pmu_diagnosis *diagnoses;     /* by counter */
    struct pmu_totals *by_core;          /* by type of core; NULL unless the CPU is hybrid */
};

/* The totals at the end of one interval of `stat -I`. */
struct interval {
    uint32_t run;
    uint64_t end; /* since the start of the run */
    struct pmu_totals totals;
};

struct counting {
    GArray *counters, *runs, *intervals;
    const char *core_types[PMU_MAX_CORE_TYPES]; /* their names; NULL unless the CPU is hybrid */
};
