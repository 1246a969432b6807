/*
 * `stat`: counts a target once or several times, without sampling.
 * The result is a trace like any other, with readings and no samples.
 */
#pragma once

#include "profiler/record/counter_readings.h"
#include "profiler/record/target/target.h"

struct stat_runs_options {
    struct target_options target;
    const PmuPlan *plan;
    const char *path;       /* NULL: the trace is not kept */
    unsigned runs, warmups; /* the latter come first, and are not counted */
    uint64_t interval_ns;   /* 0: no intervals */

    /* Called as each interval ends, with the totals at both its ends. */
    void (*on_interval)(const PmuPlan *plan, uint64_t elapsed_ns, const struct pmu_totals *before,
                        const struct pmu_totals *after, bool is_first);
};

struct stat_runs_result {
    struct command_exit exit; /* of the last run: one that fails is the last */
    unsigned runs;
    bool input_is_used_up; /* so that it could not be run again */
    char *path;            /* where the trace is, if it is kept; the caller frees it */
    int trace_fd;          /* for reading, or -1 if no run was counted; the caller closes it */
};

bool stat_runs_perform(const struct stat_runs_options *options, struct stat_runs_result *result,
                       GError **error);
