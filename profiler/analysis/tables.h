/* The tables of a profile. They read from it, so it must outlive them and their query results. */
#pragma once

#include "profiler/analysis/profile.h"
#include "profiler/analysis/table.h"

/*
 * A row for each sample, and one with a count of 0 for each gap, so that the timer's weights add
 * up to the CPU time. Code columns describe the innermost frame.
 */
Table *samples_table(const Profile *profile);

Table *processes_table(const Profile *profile);
Table *threads_table(const Profile *profile);
Table *counters_table(const Profile *profile);

static inline struct value seconds_value(uint64_t nanoseconds)
{
    return nanoseconds == NO_TIME ? NULL_VALUE : real_value((double)nanoseconds / 1e9);
}
