/* The counts of `perf stat record`: each event's last reading on each CPU and thread, added up. */
#pragma once

#include "base/pair_map.h"
#include "profiler/perf_data/perf_file.h"

struct perf_count {
    uint64_t value, enabled, running;
};

/* Starts zeroed. */
struct perf_counts {
    struct pair_map numbers; /* by event, CPU and thread: a place in `readings`, from 1 */
    GArray *readings;        /* NULL if the file has none */
    uint64_t elapsed;
    bool has_intervals;
};

void perf_counts_clear(struct perf_counts *counts);

/* Ignores records of other kinds. */
void perf_counts_take(struct perf_counts *counts, const struct perf_events *events,
                      const struct perf_raw *raw);

struct perf_count perf_counts_total(const struct perf_counts *counts,
                                    const struct perf_event *event);
