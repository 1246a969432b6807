/* Turns a symbolizer's answers into Strings, Symbols and Unnamed records, each string once. */
#pragma once

#include "profiler/trace/meta.h"
#include "symbolize/symbolizer.h"

typedef struct name_records NameRecords;
typedef void name_record_sink(void *context, const struct meta *record);

NameRecords *name_records_new(uint32_t first_string_id, name_record_sink *sink, void *context);

/* Sorts `offsets`, since neighbours compress better. */
void name_records_emit(NameRecords *records, Symbolizer *symbolizer, uint32_t module,
                       uint64_t *offsets, size_t count);
