#include "profiler/naming/name_records.h"

#include <stdlib.h>

#include "base/order.h"
#include "profiler/trace/pack.h"

enum {
    MAX_NAME_BYTES = 4096, /* template names can run to megabytes */
    FRAME_BYTES = 6 * sizeof(uint32_t),
    LARGEST_ENTRY = 4 * sizeof(uint64_t) + 1 + (size_t)SYMBOLIZE_MAX_DEPTH * FRAME_BYTES,
};

enum column {
    TEXT,
    OFFSETS,
    DEPTHS,
    FUNCTIONS,
    FILES,
    LINES,
    HOMES,
    VARIANTS,
    START_LINES,
    CALL_OFFSETS,
    CALL_FOLDS,
    CALL_FUNCTIONS,
    CALL_VARIANTS,
    UNNAMED_OFFSETS,
    UNNAMED_STARTS,
    SPINS,
    COLUMN_COUNT,
};

struct name_records {
    name_record_sink *sink;
    void *context;
    uint32_t module; /* at hand */
    GHashTable *string_ids;
    uint32_t next_string_id, first_unsent_id;
    GByteArray *columns[COLUMN_COUNT];
};

void name_records_to_writer(void *writer, const struct meta *record)
{
    meta_write(writer, 0, record);
}

NameRecords *name_records_new(uint32_t first_string_id, name_record_sink *sink, void *context)
{
    NameRecords *records = g_new(NameRecords, 1);
    *records = (NameRecords){.sink = sink,
                             .context = context,
                             .next_string_id = first_string_id,
                             .first_unsent_id = first_string_id};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        records->columns[i] = g_byte_array_new();
    return records;
}

void name_records_free(NameRecords *records)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        g_byte_array_unref(records->columns[i]);
    g_free(records);
}

static struct meta_array array_of(const NameRecords *records, enum column column, size_t item_size)
{
    return (struct meta_array){records->columns[column]->data,
                               records->columns[column]->len / item_size};
}

/* Sends the record unless it is empty, and empties the columns from `first` to `last`. */
static void flush(NameRecords *records, enum column first, enum column last, struct meta record)
{
    if (records->columns[first]->len > 0)
        records->sink(records->context, &record);
    for (enum column column = first; column <= last; column++)
        g_byte_array_set_size(records->columns[column], 0);
}

static void flush_strings(NameRecords *records)
{
    flush(records, TEXT, TEXT,
          (struct meta){META_STRINGS, .strings = {records->first_unsent_id, records->module,
                                                  array_of(records, TEXT, 1)}});
    records->first_unsent_id = records->next_string_id;
}

void name_records_flush(NameRecords *records)
{
    uint32_t module = records->module;
    flush_strings(records);
    flush(records, OFFSETS, START_LINES,
          (struct meta){META_SYMBOLS,
                        .symbols = {module, array_of(records, OFFSETS, 8),
                                    array_of(records, DEPTHS, 1), array_of(records, FUNCTIONS, 4),
                                    array_of(records, FILES, 4), array_of(records, LINES, 4),
                                    array_of(records, HOMES, 4), array_of(records, VARIANTS, 4),
                                    array_of(records, START_LINES, 4)}});
    flush(records, CALL_OFFSETS, CALL_VARIANTS,
          (struct meta){META_CALLS, .calls = {module, array_of(records, CALL_OFFSETS, 8),
                                              array_of(records, CALL_FOLDS, 4),
                                              array_of(records, CALL_FUNCTIONS, 4),
                                              array_of(records, CALL_VARIANTS, 4)}});
    flush(records, UNNAMED_OFFSETS, UNNAMED_STARTS,
          (struct meta){META_UNNAMED, .unnamed = {module, array_of(records, UNNAMED_OFFSETS, 8),
                                                  array_of(records, UNNAMED_STARTS, 8)}});
    flush(records, SPINS, SPINS,
          (struct meta){META_SPINS, .spins = {module, array_of(records, SPINS, 8)}});
}

static uint32_t string_id(NameRecords *records, const char *text)
{
    uint32_t id = text ? GPOINTER_TO_UINT(g_hash_table_lookup(records->string_ids, text)) : 0;
    if (id || !text)
        return id;

    if (records->columns[TEXT]->len + 2 * MAX_NAME_BYTES > META_MAX_ARRAY_BYTES)
        flush_strings(records);
    size_t length = strlen(text);
    pack_bytes(records->columns[TEXT], text, MIN(length, MAX_NAME_BYTES));
    /* The hash keeps apart two names that differ only in what was cut off. */
    g_autofree char *ending =
        length > MAX_NAME_BYTES ? g_strdup_printf("…%08x", g_str_hash(text)) : NULL;
    pack_str(records->columns[TEXT], ending ? ending : "");

    id = records->next_string_id++;
    g_hash_table_insert(records->string_ids, g_strdup(text), GUINT_TO_POINTER(id));
    return id;
}

static void add_entry(NameRecords *records, uint64_t offset, const struct symbolized *found)
{
    GByteArray **columns = records->columns;
    if (found->spins)
        pack_u64(columns[SPINS], offset);
    if (found->callee_fold) {
        pack_u64(columns[CALL_OFFSETS], offset);
        pack_u32(columns[CALL_FOLDS], string_id(records, found->callee_fold));
        pack_u32(columns[CALL_FUNCTIONS], string_id(records, found->callee.function));
        pack_u32(columns[CALL_VARIANTS], string_id(records, found->callee.variant));
    }
    if (found->depth == 0) {
        pack_u64(columns[UNNAMED_OFFSETS], offset);
        pack_u64(columns[UNNAMED_STARTS], found->start);
        return;
    }
    pack_u64(columns[OFFSETS], offset);
    pack_u8(columns[DEPTHS], (uint8_t)found->depth);
    for (size_t i = 0; i < found->depth; i++) {
        pack_u32(columns[FUNCTIONS], string_id(records, found->frames[i].function));
        pack_u32(columns[FILES], string_id(records, found->frames[i].file));
        pack_u32(columns[LINES], found->frames[i].line);
        pack_u32(columns[HOMES], string_id(records, found->frames[i].home));
        pack_u32(columns[VARIANTS], string_id(records, found->frames[i].variant));
        pack_u32(columns[START_LINES], found->frames[i].start_line);
    }
}

static void turn_to(NameRecords *records, GHashTable *string_ids, uint32_t module)
{
    if (module != records->module)
        name_records_flush(records);
    records->module = module;
    records->string_ids = string_ids;
}

uint32_t name_records_string(NameRecords *records, GHashTable *string_ids, uint32_t module,
                             const char *text)
{
    turn_to(records, string_ids, module);
    return string_id(records, text);
}

void name_records_send(NameRecords *records, const struct meta *record)
{
    name_records_flush(records);
    records->sink(records->context, record);
}

void name_records_add(NameRecords *records, GHashTable *string_ids, uint32_t module,
                      uint64_t offset, const struct symbolized *found)
{
    turn_to(records, string_ids, module);
    add_entry(records, offset, found);

    size_t bytes = 0;
    for (enum column column = OFFSETS; column < COLUMN_COUNT; column++)
        bytes += records->columns[column]->len;
    if (bytes + LARGEST_ENTRY > META_MAX_ARRAY_BYTES)
        name_records_flush(records);
}

void name_records_emit(NameRecords *records, Symbolizer *symbolizer, GHashTable *string_ids,
                       uint32_t module, uint64_t *offsets, size_t count)
{
    qsort(offsets, count, sizeof(*offsets), order_numbers);
    for (size_t i = 0; i < count; i++) {
        struct symbolized found;
        symbolizer_lookup(symbolizer, offsets[i], &found);
        name_records_add(records, string_ids, module, offsets[i], &found);
    }
    name_records_flush(records);
}
