/* What `record` tells its user while it runs and when it is done. */
#pragma once

#include "profiler/output/text/status_line.h"
#include "profiler/record/recording.h"

struct record_progress {
    bool has_windows; /* so that no one file has a size */
    bool quiet;
    const PmuPlan *plan;
    uint64_t keep_ns;
    uint64_t settled_bytes;
    bool told_of_download;
    struct status_line line;
};

struct recording_observer record_progress_observer(struct record_progress *state);

/* One line for a log, and a summary for a terminal. */
void record_progress_conclude(const struct record_progress *state,
                              const struct recording_result *result);
