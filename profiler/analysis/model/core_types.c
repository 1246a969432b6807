#include "profiler/analysis/model/core_types.h"

unsigned core_types_in(const Profile *profile)
{
    unsigned count = 0;
    while (count < PMU_MAX_CORE_TYPES && profile->counting.core_types[count])
        count++;
    return count;
}

struct count core_type_count(const Profile *profile, unsigned core, size_t counter)
{
    struct count mean = {.reason = "the target did not run on that type of core"};
    guint runs = profile->counting.runs->len;
    for (guint run = 0; run < runs; run++) {
        struct count count =
            counter_total_on_core(profile, profile_run(profile, run), counter, core);
        if (!count.known && !count.had_no_chance)
            return count;
        mean.known |= count.known;
        mean.scaled |= count.scaled;
        mean.value += count.value / runs;
    }
    return mean;
}

/* The first counter of the role that counted there and, if `scope` is given, has that. Else -1. */
static int counter_there(const Profile *profile, unsigned core, enum pmu_role role,
                         const char *scope)
{
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct counter *counter = profile_counter(profile, i);
        if (counter->role == role && (!scope || counter_scope(counter) == scope) &&
            core_type_count(profile, core, i).known)
            return (int)i;
    }
    return -1;
}

static double cpi_of(const Profile *profile, unsigned core)
{
    int cycles = counter_there(profile, core, PMU_ROLE_CYCLES, NULL);
    int instructions = cycles < 0
                           ? -1
                           : counter_there(profile, core, PMU_ROLE_INSTRUCTIONS,
                                           counter_scope(profile_counter(profile, (size_t)cycles)));
    double retired =
        instructions < 0 ? 0 : core_type_count(profile, core, (size_t)instructions).value;
    return retired > 0 ? core_type_count(profile, core, (size_t)cycles).value / retired : -1;
}

struct core_type_totals core_type_totals(const Profile *profile, unsigned core)
{
    struct core_type_totals totals = {0, cpi_of(profile, core)};
    guint runs = profile->counting.runs->len;
    for (guint run = 0; run < runs; run++)
        if (profile_run(profile, run)->by_core)
            totals.seconds +=
                time_in_seconds(profile_run(profile, run)->by_core[core].cpu_time) / runs;
    return totals;
}
