/* The figures of a whole run. Each has a value and a source, or no value and a reason. */
#pragma once

#include "profiler/analysis/profile.h"

enum metric_id {
    METRIC_ELAPSED,
    METRIC_CPU_TIME,
    METRIC_CYCLES,
    METRIC_REF_CYCLES,
    METRIC_INSTRUCTIONS,
    METRIC_CPI,
    METRIC_FREQUENCY_RATIO,
    METRIC_WAIT_TIME,
    METRIC_INACTIVE_TIME,
    METRIC_SPIN_TIME,
    METRIC_COUNT,
};

struct metric {
    bool known;
    double value;
    const char *why; /* the source, or the reason */
};

struct metrics {
    struct metric of[METRIC_COUNT];
};

struct metrics metrics_compute(const Profile *profile);

/* Its key in JSON. */
const char *metric_name(enum metric_id id);
