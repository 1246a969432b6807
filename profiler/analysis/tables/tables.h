/*
 * The tables of a profile. They read from it, so it must outlive them and their query results.
 *
 * Each has only the rows in the selection's range, and its times are clipped to that.
 */
#pragma once

#include "base/time_units.h"
#include "profiler/analysis/tables/source_rows.h"

/* A row for each sample, wait or fault of the source. Code columns describe the innermost frame. */
Table *table_of_samples(const Profile *profile, const struct selection *selection,
                        struct sample_rows which);

Table *table_of_processes(const Profile *profile, const struct selection *selection);
Table *table_of_threads(const Profile *profile, const struct selection *selection);
Table *table_of_marks(const Profile *profile, const struct selection *selection);
Table *table_of_switches(const Profile *profile, const struct selection *selection);
Table *table_of_images(const Profile *profile, const struct selection *selection);
Table *table_of_faults(const Profile *profile, const struct selection *selection);

/* Of the whole trace, whatever the range. */
Table *table_of_counters(const Profile *profile, const struct selection *selection);

static inline struct value seconds_value(uint64_t nanoseconds)
{
    return nanoseconds == NO_TIME ? NULL_VALUE : real_value(time_in_seconds(nanoseconds));
}

static inline struct value pid_value(const Profile *profile, uint32_t thread)
{
    return profile_thread(profile, thread)->process
               ? integer_value(profile_process_of(profile, thread)->pid)
               : NULL_VALUE;
}

/* Views leave Windows' idle samples out. What remains of that process is its interrupts. */
static inline const char *ranked_name(const Profile *profile, uint32_t process)
{
    return process && profile->tells.system == SYSTEM_WINDOWS &&
                   profile_process(profile, process)->pid == 0
               ? "[interrupts]"
               : profile_process(profile, process)->name;
}
