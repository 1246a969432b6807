/*
 * TraceLogging: events that carry their own schema, so that any reader can show their fields.
 *
 * This is the generic layer, for any provider's events. meta.h has ours.
 */
#pragma once

#include "profiler/trace/etl.h"

enum tl_type {
    TL_WSTR = 1,
    TL_STR = 2,
    TL_I8 = 3,
    TL_U8 = 4,
    TL_I16 = 5,
    TL_U16 = 6,
    TL_I32 = 7,
    TL_U32 = 8,
    TL_I64 = 9,
    TL_U64 = 10,
    TL_FLOAT = 11,
    TL_DOUBLE = 12,
    TL_BOOL32 = 13,
    TL_BYTES = 14,
    TL_GUID = 15,
    TL_FILETIME = 17,
    TL_SYSTEMTIME = 18,
    TL_HEX32 = 20,
    TL_HEX64 = 21,
    TL_STRUCT = 24,
    TL_TYPE_MASK = 0x1F,
    TL_FIXED_ARRAY = 0x20,
    TL_ARRAY = 0x40,
};

struct tl_field {
    const char *name;
    enum tl_type type; /* of one item */
    bool is_array;
    size_t count;
    struct cursor items; /* for TL_BYTES, the bytes themselves */
};

/* An event being read. The names point into the record and are not validated. */
struct tl_event {
    const char *provider;
    const char *name;
    struct cursor schema;
    struct cursor values;
    bool undecoded; /* a field of a type we cannot size hides those after it */
};

/* False unless the record is a TraceLogging event. */
bool tracelogging_open(const struct etl_record *record, struct tl_event *event);
bool tracelogging_next_field(struct tl_event *event, struct tl_field *field);

/* Bytes per item, or 0 for a type of varying length. */
size_t tracelogging_type_size(enum tl_type type);

/*
 * Packs an event's header, provider and schema; its values follow. `fields` holds a name and a
 * type byte for each field.
 */
void tracelogging_begin(GByteArray *out, const uint8_t guid[16], const char *provider,
                        const char *name, const GByteArray *fields);
