#include "profiler/record/runtimes/places.h"

struct places {
    uint64_t base;
    uint32_t module;
    NameRecords *records;
    GHashTable *string_ids;
    GHashTable *numbers; /* by a text that has all of a place's fields. Number 0 is "unread" */
    GString *key;
};

Places *places_new(uint64_t base, uint32_t module, NameRecords *records)
{
    Places *places = g_new(Places, 1);
    *places = (Places){base,
                       module,
                       records,
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_string_new(NULL)};
    return places;
}

void places_free(Places *places)
{
    g_hash_table_unref(places->string_ids);
    g_hash_table_unref(places->numbers);
    g_string_free(places->key, true);
    g_free(places);
}

static void append_frame(GString *key, const struct source_frame *frame)
{
    const char *const texts[] = {frame->function, frame->file, frame->home, frame->variant};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_string_append_c(g_string_append(key, texts[i] ? texts[i] : ""), '\n');
    g_string_append_printf(key, "%u %u\n", frame->line, frame->start_line);
}

uint64_t places_word(Places *places, const struct source_frame *frames, size_t depth)
{
    depth = MIN(depth, SYMBOLIZE_MAX_DEPTH);
    g_string_truncate(places->key, 0);
    for (size_t i = 0; i < depth; i++)
        append_frame(places->key, &frames[i]);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(places->numbers, places->key->str));
    if (number || depth == 0 || g_hash_table_size(places->numbers) + 1 == PLACES_LIMIT)
        return places->base + number;

    number = g_hash_table_size(places->numbers) + 1;
    g_hash_table_insert(places->numbers, g_strdup(places->key->str), GUINT_TO_POINTER(number));
    struct symbolized found = {depth};
    memcpy(found.frames, frames, depth * sizeof(*frames));
    if (places->records)
        name_records_add(places->records, places->string_ids, places->module, number, &found);
    return places->base + number;
}

uint64_t places_word_of_name(Places *places, const char *name)
{
    return places_word(places, &(struct source_frame){name}, 1);
}

uint64_t places_unread(const Places *places)
{
    return places->base;
}
