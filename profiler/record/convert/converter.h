/*
 * Turns events into trace records: it follows tasks and their mappings, unwinds stacks, and has
 * their addresses named.
 *
 * It does not know where the events come from, and asks only their world about the rest. It appends
 * records, and has no say in when they reach a file.
 */
#pragma once

#include "pmu/planning/plan.h"
#include "profiler/naming/namer.h"
#include "profiler/record/source/event_source.h"

/* The events so far. Samples are the timer's. */
struct converter_totals {
    uint64_t samples, broken_stacks;
    uint64_t lost_samples, lost_records, throttles;
    uint64_t ended_timers; /* one for each CPU on which a thread that has ended had run */
};

typedef struct converter Converter;

/* `uid` is that of the command. The epoll instance is woken when names arrive. */
Converter *converter_new(EtlWriter *writer, const PmuPlan *plan,
                         const struct event_source_facts *facts, uint32_t uid, int epoll_fd);
void converter_free(Converter *converter);

/* These three come before converter_begin(), and are as in tasks.h. Both lists are of pid_t. */
void converter_expect_command(Converter *converter, uint32_t pid, uint32_t parent_pid,
                              const char *command_line);
void converter_adopt(Converter *converter, const GArray *pids);
void converter_adopt_threads(Converter *converter, const GArray *tids);

void converter_begin(Converter *converter);

/* A task_event_handler, whose context is the converter. */
void converter_take(void *context, const struct task_event *event);

/* All events up to `now` have been taken. */
void converter_caught_up(Converter *converter, uint64_t now);

/* How long that call may be put off. */
int converter_patience_ms(const Converter *converter);

/* No more switches will come, since there were `rate` a second, or with 0 since they were dropped.
 */
void converter_stop_timing(Converter *converter, uint64_t now, uint32_t rate);

/*
 * What a reader needs to account for the time up to `now`, should the trace end there. `faults` is
 * NULL unless they are recorded.
 */
void converter_write_totals(Converter *converter, uint64_t now, uint64_t cpu_time,
                            const struct meta_faults *faults, bool at_the_end);

/* Only names can follow. The status is ETL_NO_EXIT_STATUS unless the command has ended. */
void converter_finish(Converter *converter, uint64_t now, int32_t command_status);

const struct converter_totals *converter_totals(const Converter *converter);

/* Names arrive as it is pumped. */
Namer *converter_namer(const Converter *converter);
