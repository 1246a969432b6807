/*
 * Follows the target's processes and threads through /proc, without touching them.
 *
 * Only a thread that has run can have changed anything, so the others cost one short read. What a
 * census finds is stamped with the time of the one before, except that an end gets its own time.
 * A task that lives between two of them is never seen.
 */
#pragma once

#include "profiler/record/tracer/totals.h"

typedef struct census {
    GPtrArray *threads; /* of struct traced_thread */
    GHashTable *by_tid;
    GHashTable *ignored; /* pids */
    struct totals totals;
    struct mail *mail;
    struct task_files own;
    uint64_t time, sweep_time, count;
    unsigned active_count; /* of threads that have run since the census before */
    bool is_sampling;      /* else only starts and ends are told */
    bool has_waits;
    bool is_adopting; /* what is found was there before */
    bool takes_children;
} Census;

/* `command` is our child, which is held before its exec, or 0. */
Census *census_new(const struct tracer_options *options, uint32_t command, struct mail *mail);

/* Counts from here on, or for a held command from its fork. */
void census_start(Census *census, bool is_sampling);

/* Among very many threads, the dormant ones take turns, unless `is_thorough`. */
void census_take(Census *census, uint64_t now, bool is_thorough);

/* NULL if it is unknown. */
struct traced_thread *census_find(const Census *census, uint32_t tid);

void census_read_charge(Census *census, struct traced_thread *thread);

/* Reads its state, its program and its mappings anew. */
void census_read_code(Census *census, struct traced_thread *thread);

/* Such a thread has not run for a long time, and is not looked at in every tick. */
bool census_is_dormant(const Census *census, const struct traced_thread *thread);
