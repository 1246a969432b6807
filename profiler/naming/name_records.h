/* Turns a symbolizer's answers into Strings, Symbols, Unnamed and Spins records. */
#pragma once

#include "profiler/trace/meta.h"
#include "symbolize/symbolizer.h"

typedef struct name_records NameRecords;
typedef void name_record_sink(void *context, const struct meta *record);

/* The sink whose context is an EtlWriter. */
void name_records_to_writer(void *writer, const struct meta *record);

NameRecords *name_records_new(uint32_t first_string_id, name_record_sink *sink, void *context);
void name_records_free(NameRecords *records);

/* One name that needs no symbolizer. It may be held back until the next flush. */
void name_records_add(NameRecords *records, GHashTable *string_ids, uint32_t module,
                      uint64_t offset, const struct symbolized *found);
void name_records_flush(NameRecords *records);

/* For a record of another kind: the id of a text, and a way out that sends such texts first. */
uint32_t name_records_string(NameRecords *records, GHashTable *string_ids, uint32_t module,
                             const char *text);
void name_records_send(NameRecords *records, const struct meta *record);

/*
 * Sorts `offsets`, since neighbours compress better. `string_ids` is kept for the module, so that
 * each of its strings is sent once; it must free its keys.
 */
void name_records_emit(NameRecords *records, Symbolizer *symbolizer, GHashTable *string_ids,
                       uint32_t module, uint64_t *offsets, size_t count);
