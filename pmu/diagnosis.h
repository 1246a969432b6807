/*
 * The health of one counter, judged by how its readings behave and never by the CPU's model.
 *
 * Each reading sets the counter beside the task clock. If its running time stands still while the
 * task runs, something else has the PMU. If it runs and its value stands still, it is dead. The
 * status line, `doctor` and `check` all feed their readings through this.
 */
#pragma once

#include <stddef.h>

#include "pmu/events/event.h"

struct pmu_totals {
    uint64_t cpu_time;
    uint64_t values[PMU_MAX_EVENTS], running[PMU_MAX_EVENTS]; /* by index in the plan */
    uint64_t hidden_time; /* CPU time beside that, which no counter was allowed to see */
    uint64_t core_times[PMU_MAX_CORE_TYPES]; /* on a hybrid CPU, the parts of `cpu_time` */
};

struct pmu_reading {
    uint64_t time;     /* on any clock, in nanoseconds */
    uint64_t cpu_time; /* the task clock */
    uint64_t value, running;
    /*
     * Grows only while the counter must. That is the task clock, but a long system call rightly
     * stops a user-only counter, so for one of those it is the other counters and the samples.
     */
    uint64_t witness;
};

enum pmu_health {
    PMU_HEALTHY,
    PMU_MULTIPLEXED, /* ran for a part of the time, throughout */
    PMU_STARVED,     /* did not run at all for a stretch */
    PMU_STOPPED,     /* counted at first, then ran without counting */
    PMU_DEAD,        /* ran, and never counted */
};

struct pmu_stretch {
    uint64_t from, until; /* the first such stretch's start, and the last one's end */
    uint64_t cpu_time;
    unsigned count;
};

/* Sums over the steps between readings, of the growth of the value and of the running time. */
struct pmu_scatter {
    unsigned steps;
    double values_squared, products, times_squared;
};

/* All after the first five start as zeros. */
struct pmu_diagnosis {
    enum pmu_role role;
    bool user, kernel;
    bool takes_turns;   /* as planned, so short pauses are normal */
    bool one_core_type; /* pauses are time on the other cores */

    struct pmu_reading last;
    struct pmu_reading window_start, previous_start;
    struct pmu_stretch starved, stopped;
    bool is_starved, is_stopped; /* in the last window */
    struct pmu_scatter scatter;
};

void pmu_diagnosis_feed(struct pmu_diagnosis *diagnosis, const struct pmu_reading *reading);

/* One reading of all counters. `user_samples` are the timer's so far, if it leaves out the kernel.
 */
void pmu_diagnoses_feed(struct pmu_diagnosis *diagnoses, size_t count, uint64_t time,
                        const struct pmu_totals *totals, uint64_t user_samples);

enum pmu_health pmu_diagnosis_health(const struct pmu_diagnosis *diagnosis);

/* The part of the CPU time during which it ran, from 0 to 1. */
double pmu_diagnosis_coverage(const struct pmu_diagnosis *diagnosis);

/* The standard error of its rate, as a part of that rate. It has `scatter.steps` - 1 degrees of
 * freedom. */
double pmu_diagnosis_rate_error(const struct pmu_diagnosis *diagnosis);

/* For reference cycles over a time that lies between the two given. False if it cannot be told. */
bool pmu_reference_rate_is_wrong(double count, uint64_t least_ns, uint64_t most_ns,
                                 uint64_t nominal_hz);
