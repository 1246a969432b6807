/* The ways to make one value of a group's many. */
#pragma once

#include "profiler/analysis/query/table.h"

enum aggregate {
    AGGREGATE_NONE,
    AGGREGATE_SUM,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_AVERAGE,
    AGGREGATE_COUNT,
    AGGREGATE_UNIQUE,
};

/* Starts zeroed. */
struct accumulator {
    struct value value;
    double excess; /* what rounding has added to a sum */
    union {
        int64_t count;
        GHashTable *seen;
    };
};

/* Text must last until the accumulator is finished. */
void aggregate_add(struct accumulator *total, enum aggregate aggregate, enum unit unit,
                   struct value next);

/* Leaves the result in `value`. */
void aggregate_finish(struct accumulator *total, enum aggregate aggregate);

enum unit aggregate_unit(enum aggregate aggregate, enum unit of_values);

/* Whether such values add up, and the largest matters most. */
bool aggregate_is_amount(enum unit unit);
