/* The headers that precede a record's payload, in both directions. */
#pragma once

#include "profiler/trace/etl.h"

/* Decodes the record at `records` and steps over it. False if it is malformed. */
bool etl_record_parse(struct cursor *records, struct etl_record *record);

/*
 * Each of these empties `out` and packs a 64-bit header into it. The writer fills in the size and
 * the time once the payload has been appended.
 */
void etl_begin_system(GByteArray *out, enum etl_hook hook, uint8_t version, uint32_t pid,
                      uint32_t tid);
void etl_begin_event(GByteArray *out, const uint8_t provider[16]);

void etl_record_seal(GByteArray *record, uint64_t ticks);
