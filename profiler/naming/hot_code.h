/*
 * In the symbol helper: puts the machine code of hot functions into the trace, with its lines and
 * the names of what it calls.
 *
 * The recorder tells of an instruction at its 1st, 2nd, 4th sample and so on. So at least half of a
 * function's samples are known here, and one that has twice HOT_CODE_LEAST_SHARE is sure to be
 * kept.
 */
#pragma once

#include "profiler/naming/name_records.h"

#define HOT_CODE_LEAST_SHARE 0.0025

/* Among the offsets of a request: that instruction has had 2^power samples. */
#define HOT_CODE_NEWS (UINT64_C(1) << 62)
#define HOT_CODE_POWER_SHIFT 56

static inline uint64_t hot_code_news(uint64_t file_offset, unsigned power)
{
    return HOT_CODE_NEWS | (uint64_t)power << HOT_CODE_POWER_SHIFT | file_offset;
}

/* Of all modules together. Starts zeroed. */
struct hot_code_totals {
    uint64_t samples, bytes;
};

/* Of one module. */
typedef struct hot_code HotCode;

struct hot_code_module {
    uint32_t id;
    Symbolizer *symbolizer;
    GHashTable *string_ids;
    NameRecords *records;
    struct hot_code_totals *totals;
};

HotCode *hot_code_new(const struct hot_code_module *module);
void hot_code_free(HotCode *code);

/* Takes the news out of `offsets`, and returns how many others are left. */
size_t hot_code_take_news(HotCode *code, uint64_t *offsets, size_t count);

/* Emits a Code record for each function that has become hot. */
void hot_code_emit(HotCode *code);
