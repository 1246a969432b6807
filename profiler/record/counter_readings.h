/*
 * One run's readings of the counters, for `record` and `stat` alike. They go into the trace ten
 * times a second, and through the diagnosis at once, so that a fault shows while it happens.
 */
#pragma once

#include "pmu/tally.h"
#include "profiler/record/target/launch.h"
#include "profiler/trace/meta.h"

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
uint64_t read_pace_next(struct read_pace *pace, uint64_t cost_ns);

typedef struct counter_log CounterLog;

CounterLog *counter_log_start(EtlWriter *writer, const PmuPlan *plan, PmuTally *tally);
void counter_log_free(CounterLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CounterLog, counter_log_free)

/* Takes a reading if one is due. `samples` are the timer's so far. */
void counter_log_poll(CounterLog *log, uint64_t now, uint64_t samples);

/* Writes the steal and throttling since the last time. Polling does so once a second. */
void counter_log_read_contention(CounterLog *log);

/* Takes a reading in any case, if there are counters. */
void counter_log_read(CounterLog *log, uint64_t now, uint64_t samples);

/* Takes a reading that ends an interval of `stat -I`. */
const struct pmu_totals *counter_log_end_interval(CounterLog *log, uint64_t now,
                                                  uint64_t hidden_time);

/* `exit` is NULL unless the target was a command and has ended. */
void counter_log_finish(CounterLog *log, uint64_t now, uint64_t samples,
                        const struct command_exit *exit);

struct counter_alarm counter_log_alarm(const CounterLog *log);
