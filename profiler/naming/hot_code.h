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

enum {
    HOT_CODE_LEAST_SAMPLES = 3,
    HOT_CODE_MOST_BYTES = 1 << 20, /* in a trace */
};

/* Where only a stretch of a long recording is read, a function must be hot only in its stretch. */
struct hot_code_stretch {
    uint32_t number;
    bool renews_bytes; /* the limit is for each stretch, since no trace gets the code of all */
};

/* Among the offsets of a request: that instruction has had 2^power samples. */
#define HOT_CODE_NEWS (UINT64_C(1) << 62)
#define HOT_CODE_POWER_SHIFT 56

static inline uint64_t hot_code_news(uint64_t file_offset, unsigned power)
{
    return HOT_CODE_NEWS | (uint64_t)power << HOT_CODE_POWER_SHIFT | file_offset;
}

/* Of all modules together. Starts zeroed. */
struct hot_code_totals {
    uint32_t stretch;
    uint64_t samples, bytes;
};

/* Says of which stretch the next news are. */
void hot_code_enter(struct hot_code_totals *totals, struct hot_code_stretch stretch);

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
