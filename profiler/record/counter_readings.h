/*
 * One run's readings of the counters, for `record` and `stat` alike. They go into the trace ten
 * times a second, and through the diagnosis at once, so that a fault shows while it happens.
 */
#pragma once

#include "pmu/planning/plan.h"
#include "profiler/record/source/event_source.h"
#include "profiler/record/target/launch.h"

/* The worst that has been seen so far. */
struct counter_alarm {
    const char *event; /* NULL if all counters are well */
    const char *what;  /* such as "is dead" */
    bool steal, quota; /* the hypervisor or a cgroup withholds the CPU */
};

/* What the last readings took. The least counts, since any one may have been interrupted. */
struct read_pace {
    uint64_t costs[4];
    size_t readings;
};

/* The time until the next reading, after one that took `cost_ns`. */
uint64_t counter_readings_pace(struct read_pace *pace, uint64_t cost_ns);

typedef struct counter_readings CounterReadings;

CounterReadings *counter_readings_start(EtlWriter *writer, const PmuPlan *plan,
                                        EventSource *source);
void counter_readings_free(CounterReadings *readings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CounterReadings, counter_readings_free)

/* Takes a reading if one is due. `samples` are the timer's so far. */
void counter_readings_poll(CounterReadings *readings, uint64_t now, uint64_t samples);

/* Writes the steal and throttling since the last time. Polling does so once a second. */
void counter_readings_read_contention(CounterReadings *readings);

/* Takes a reading in any case, if there are counters. */
void counter_readings_read(CounterReadings *readings, uint64_t now, uint64_t samples);

/* Takes a reading that ends an interval of `stat -I`. */
const struct pmu_totals *counter_readings_end_interval(CounterReadings *readings, uint64_t now,
                                                       uint64_t hidden_time);

/* `exit` is NULL unless the target was a command and has ended. */
void counter_readings_finish(CounterReadings *readings, uint64_t now, uint64_t samples,
                             const struct command_exit *exit);

struct counter_alarm counter_readings_alarm(const CounterReadings *readings);
