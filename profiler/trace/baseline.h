/*
 * A baseline is the running totals of a trace at one moment: CPU time, counters, and each thread's
 * time.
 *
 * Records give them from the start of their trace. So a stretch that is cut out of a trace must
 * have the totals before it taken off, and one that is joined to another must have them added.
 */
#pragma once

#include "profiler/trace/etl_writer.h"
#include "profiler/trace/meta.h"

typedef struct baseline Baseline;

Baseline *baseline_new(void);
Baseline *baseline_copy(const Baseline *totals);
void baseline_free(Baseline *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Baseline, baseline_free)

/* `meta` is the record's, or NULL if it has none. */
void baseline_take(Baseline *totals, const struct etl_record *record, const struct meta *meta);

void baseline_forget_threads(Baseline *totals);

enum baseline_shift {
    BASELINE_TAKE_OFF = -1,
    BASELINE_ADD = 1,
};

/* Writes a later record, and shifts its totals in `meta` too. Threads that end are forgotten. */
void baseline_pass_on(Baseline *base, enum baseline_shift shift, const struct etl_record *record,
                      struct meta *meta, EtlWriter *writer);
