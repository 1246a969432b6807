/*
 * What a sample stands for. Mostly that is one period of its event. A sample that has read a group
 * of counters stands for each of them, with what that one has counted since it was last read.
 */
#pragma once

#include "base/pair_map.h"
#include "profiler/perf_data/perf_record.h"

/* Starts zeroed. */
struct perf_weights {
    struct pair_map numbers; /* by id and thread: a place in `values`, from 1 */
    GArray *values;
};

void perf_weights_clear(struct perf_weights *weights);

typedef void perf_weight_taker(void *context, const struct perf_event *event, uint64_t weight);

/* Samples must come in the order in which their counter gave them. No weight is 0. */
void perf_weights_of(struct perf_weights *weights, const struct perf_events *events,
                     const struct perf_record *sample, perf_weight_taker *take, void *context);
