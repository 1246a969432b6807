/* The figures of a whole run. Each has a value and a source, or no value and a reason. */
#pragma once

#include "profiler/analysis/model/profile.h"

enum metric_id {
    METRIC_ELAPSED,
    METRIC_CPU_TIME,
    METRIC_CYCLES,
    METRIC_REF_CYCLES,
    METRIC_INSTRUCTIONS,
    METRIC_CPI,
    METRIC_FREQUENCY_RATIO,
    METRIC_FREQUENCY,
    METRIC_WAIT_TIME,
    METRIC_INACTIVE_TIME,
    METRIC_SPIN_TIME,
    METRIC_MAJOR_FAULTS,
    METRIC_MINOR_FAULTS,
    METRIC_STOLEN_TIME,
    METRIC_RETIRING, /* and the other three, as in enum slot_share */
    METRIC_BAD_SPECULATION,
    METRIC_FRONTEND_BOUND,
    METRIC_BACKEND_BOUND,
    METRIC_PEAK_MEMORY,
    METRIC_COUNT,
};

struct metric {
    bool known;
    double value;
    double
        margin; /* half the width of the 95 % interval of a mean or a scaled count; else negative */
    char why[256]; /* the source, or the reason */
};

struct metrics {
    struct metric of[METRIC_COUNT];
};

/* At least 1, also for a trace that has no readings. */
size_t metrics_run_count(const Profile *profile);
struct metrics metrics_of_run(const Profile *profile, size_t run);

/* The mean over the runs. A figure that any of them lacks is unknown. */
struct metrics metrics_compute(const Profile *profile);

/* Its key in JSON. */
const char *metric_name(enum metric_id id);
