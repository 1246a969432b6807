/*
 * What a counter's readings allow us to say of its total.
 *
 * A counter that ran for part of the time is scaled up to all of it, and says so. One that did not
 * count has no value, never 0. Only a software event's 0 is a real one.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

struct count {
    bool known;
    bool scaled;
    double value;
    double coverage;    /* the part of the CPU time during which it ran */
    const char *reason; /* why it is unknown; else NULL, or where it came from if not the counter */
    double margin;      /* if scaled: half the width of its 95 % interval, as a part of the value */
    bool had_no_chance; /* it is unknown because the command never ran where it counts */
};

struct count counter_total(const Profile *profile, const struct run *run, size_t counter);

/* perf has an event of a hybrid CPU once for each type of core. Each is its own twin too. */
bool counter_is_twin(const Profile *profile, size_t one, size_t other);
struct count counter_total_on_all_cores(const Profile *profile, const struct run *run,
                                        size_t counter);

/* Whether so much ran where no counter could see it that their totals would mislead. */
bool counter_totals_are_cut_off(uint64_t cpu_time, uint64_t hidden_time);

/* One type of core's part of that. */
struct count counter_total_on_core(const Profile *profile, const struct run *run, size_t counter,
                                   unsigned core);

/* The same as counter_total() for the growth between two readings. */
struct count counter_total_between(const struct pmu_totals *before, const struct pmu_totals *after,
                                   size_t counter, const struct meta_counter *about);

/* Of the role's counters on all cores, the one that opened with the widest scope. -1 if there is
 * none. */
int counter_with_role(const Profile *profile, enum pmu_role role);

/* What it goes by across traces: its role if it is that one, and else its name. */
const char *counter_key(const Profile *profile, size_t index);

/* "user and kernel", "user space only" or "kernel only". */
const char *counter_scope(const struct counter *counter);

/* The CPU time in the counter's scope, or NO_TIME where it cannot be told. */
uint64_t counter_scope_time(const Profile *profile, const struct run *run,
                            const struct counter *counter);

/* Whether these reference cycles are far from what the CPU time and the nominal rate predict. */
bool counter_has_wrong_rate(const Profile *profile, const struct run *run, size_t counter);
