#include "profiler/analysis/load/load_machine_code.h"

static const char *text_at(GHashTable *strings, const struct meta_array *ids, size_t index)
{
    return g_hash_table_lookup(strings, GUINT_TO_POINTER(meta_number_at(ids, index)));
}

void load_machine_code(Profile *profile, uint32_t module, GHashTable *strings,
                       const struct meta_code *record)
{
    struct machine_code code = {module,
                                record->machine,
                                record->offset,
                                record->address,
                                record->function_address,
                                record->function_size,
                                g_bytes_new(record->bytes.items, record->bytes.count),
                                g_array_new(false, false, sizeof(struct code_note)),
                                g_array_new(false, false, sizeof(struct code_note))};
    for (size_t i = 0; i < record->places.count; i++)
        (void)PROFILE_ADD(code.lines, (struct code_note){meta_number_at(&record->places, i),
                                                         meta_number_at(&record->lines, i),
                                                         text_at(strings, &record->functions, i),
                                                         text_at(strings, &record->files, i)});
    for (size_t i = 0; i < record->calls.count; i++)
        (void)PROFILE_ADD(code.callees,
                          (struct code_note){meta_number_at(&record->calls, i),
                                             .function = text_at(strings, &record->callees, i)});
    (void)PROFILE_ADD(profile->code.machine_code, code);
}
