/*
 * What remains of the part of a trace that is thrown away: the records that still describe
 * something, and the totals at that moment.
 *
 * Each record has an owner (a process, its memory, a thread, a module or the trace) and goes when
 * that ends, so the ledger is as large as the present, however long the past.
 */
#pragma once

#include "profiler/trace/baseline.h"
#include "profiler/trace/recopy.h"

typedef struct ledger Ledger;

Ledger *ledger_new(void);
void ledger_free(Ledger *ledger);

/* Takes the record at hand. It must be given all that are thrown away, in order. */
void ledger_take(Ledger *ledger, const Recopy *from);

size_t ledger_count(const Ledger *ledger);
const Baseline *ledger_totals(const Ledger *ledger);

/* Writes them as a rundown, a tick apart. */
void ledger_write(const Ledger *ledger, EtlWriter *writer);
