#include "profiler/record/windows/name_store.h"

#include "base/order.h"
#include "profiler/naming/hot_code.h"
#include "profiler/record/windows/name_needs.h"
#include "profiler/trace/cursor.h"

/* The arrays of a Code record. Those of texts come first. */
#define CODE_ARRAYS(code)                                                                          \
    {                                                                                              \
        &(code)->files, &(code)->functions, &(code)->callees, &(code)->places, &(code)->lines,     \
            &(code)->calls                                                                         \
    }

enum {
    CODE_TEXT_ARRAYS = 3
};

struct named {
    size_t depth;
    uint64_t start; /* if it has no name */
    struct source_frame frames[];
};

struct call {
    const char *fold;
    struct source_frame callee;
};

struct module_names {
    GHashTable *strings; /* by id */
    GStringChunk *text;
    GHashTable *named, *calls, *spins; /* by offset */
    GArray *code;                      /* of struct meta_code, whose arrays are in `copies` */
    GPtrArray *copies;
    uint64_t retired_ticks; /* 0 until it is retired */
};

struct name_store {
    GHashTable *modules;
};

static void module_names_free(void *data)
{
    struct module_names *names = data;
    g_hash_table_unref(names->strings);
    g_string_chunk_free(names->text);
    g_hash_table_unref(names->named);
    g_hash_table_unref(names->calls);
    g_hash_table_unref(names->spins);
    g_array_unref(names->code);
    g_ptr_array_unref(names->copies);
    g_free(names);
}

NameStore *name_store_new(void)
{
    NameStore *store = g_new(NameStore, 1);
    store->modules = g_hash_table_new_full(NULL, NULL, NULL, module_names_free);
    return store;
}

void name_store_free(NameStore *store)
{
    g_hash_table_unref(store->modules);
    g_free(store);
}

static struct module_names *names_of(NameStore *store, uint32_t module)
{
    struct module_names *names = g_hash_table_lookup(store->modules, GUINT_TO_POINTER(module));
    if (names)
        return names;
    names = g_new(struct module_names, 1);
    *names = (struct module_names){g_hash_table_new(NULL, NULL),
                                   g_string_chunk_new(1024),
                                   g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                   g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                   g_hash_table_new(NULL, NULL),
                                   g_array_new(false, false, sizeof(struct meta_code)),
                                   g_ptr_array_new_with_free_func(g_free)};
    g_hash_table_insert(store->modules, GUINT_TO_POINTER(module), names);
    return names;
}

static const char *text_at(const struct module_names *names, const struct meta_array *ids,
                           size_t index)
{
    return g_hash_table_lookup(names->strings, GUINT_TO_POINTER(meta_number_at(ids, index)));
}

static void *offset_at(const struct meta_array *offsets, size_t index)
{
    return GSIZE_TO_POINTER(((const uint64_t *)offsets->items)[index]);
}

static void take_strings(struct module_names *names, const struct meta_strings *record)
{
    struct cursor in = cursor_over(record->text.items, record->text.count);
    for (uint32_t id = record->first; cursor_left(&in) > 0; id++)
        g_hash_table_insert(names->strings, GUINT_TO_POINTER(id),
                            g_string_chunk_insert(names->text, cursor_str(&in)));
}

static struct named *add_named(struct module_names *names, void *offset, size_t depth)
{
    struct named *named = g_malloc0(sizeof(*named) + depth * sizeof(*named->frames));
    named->depth = depth;
    g_hash_table_insert(names->named, offset, named);
    return named;
}

static void take_symbols(struct module_names *names, const struct meta_symbols *record)
{
    for (size_t i = 0, next = 0; i < MIN(record->offsets.count, record->depths.count); i++) {
        size_t depth = MIN(((const uint8_t *)record->depths.items)[i], SYMBOLIZE_MAX_DEPTH);
        struct named *named = add_named(names, offset_at(&record->offsets, i), depth);
        for (size_t level = 0; level < depth; level++, next++)
            named->frames[level] =
                (struct source_frame){.function = text_at(names, &record->functions, next),
                                      .file = text_at(names, &record->files, next),
                                      .home = text_at(names, &record->homes, next),
                                      .variant = text_at(names, &record->variants, next),
                                      .line = meta_number_at(&record->lines, next),
                                      .start_line = meta_number_at(&record->start_lines, next)};
    }
}

static void take_unnamed(struct module_names *names, const struct meta_unnamed *record)
{
    for (size_t i = 0; i < MIN(record->offsets.count, record->starts.count); i++)
        add_named(names, offset_at(&record->offsets, i), 0)->start =
            ((const uint64_t *)record->starts.items)[i];
}

static void take_calls(struct module_names *names, const struct meta_calls *record)
{
    for (size_t i = 0; i < record->offsets.count; i++) {
        struct call call = {text_at(names, &record->folds, i),
                            {.function = text_at(names, &record->functions, i),
                             .variant = text_at(names, &record->variants, i)}};
        g_hash_table_insert(names->calls, offset_at(&record->offsets, i),
                            g_memdup2(&call, sizeof(call)));
    }
}

static void take_spins(struct module_names *names, const struct meta_spins *record)
{
    for (size_t i = 0; i < record->offsets.count; i++)
        g_hash_table_add(names->spins, offset_at(&record->offsets, i));
}

static void *copy_items(GPtrArray *copies, struct meta_array *array, size_t item_size)
{
    void *copy = g_memdup2(array->items, array->count * item_size);
    g_ptr_array_add(copies, copy);
    array->items = copy;
    return copy;
}

static void take_code(struct module_names *names, struct meta_code code)
{
    struct meta_array *arrays[] = CODE_ARRAYS(&code);
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        copy_items(names->copies, arrays[i], sizeof(uint32_t));
    copy_items(names->copies, &code.bytes, 1);
    g_array_append_val(names->code, code);
}

void name_store_take(NameStore *store, const struct meta *meta)
{
    if (meta->kind == META_STRINGS)
        take_strings(names_of(store, meta->strings.module), &meta->strings);
    else if (meta->kind == META_SYMBOLS)
        take_symbols(names_of(store, meta->symbols.module), &meta->symbols);
    else if (meta->kind == META_UNNAMED)
        take_unnamed(names_of(store, meta->unnamed.module), &meta->unnamed);
    else if (meta->kind == META_CALLS)
        take_calls(names_of(store, meta->calls.module), &meta->calls);
    else if (meta->kind == META_SPINS)
        take_spins(names_of(store, meta->spins.module), &meta->spins);
    else if (meta->kind == META_CODE)
        take_code(names_of(store, meta->code.module), meta->code);
}

void name_store_retire(NameStore *store, uint32_t module, uint64_t ticks)
{
    names_of(store, module)->retired_ticks = ticks;
}

static gboolean is_past(void *module, void *names, void *ticks)
{
    uint64_t last = ((const struct module_names *)names)->retired_ticks;
    return last && last <= *(const uint64_t *)ticks;
}

void name_store_pass(NameStore *store, uint64_t ticks)
{
    g_hash_table_foreach_remove(store->modules, is_past, &ticks);
}

/* Of one module into one window. */
struct telling {
    const struct module_names *names;
    uint32_t module;
    NameRecords *records;
    GHashTable *string_ids;
};

static void tell_offset(const struct telling *telling, void *offset)
{
    const struct named *named = g_hash_table_lookup(telling->names->named, offset);
    const struct call *call = g_hash_table_lookup(telling->names->calls, offset);
    if (!named)
        return;
    struct symbolized found = {.depth = named->depth,
                               .spins = g_hash_table_contains(telling->names->spins, offset),
                               .start = named->start,
                               .callee_fold = call ? call->fold : NULL,
                               .callee = call ? call->callee : (struct source_frame){0}};
    memcpy(found.frames, named->frames, named->depth * sizeof(*named->frames));
    name_records_add(telling->records, telling->string_ids, telling->module,
                     GPOINTER_TO_SIZE(offset), &found);
}

static void tell_code(const struct telling *telling, struct meta_code code)
{
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    struct meta_array *arrays[] = CODE_ARRAYS(&code);
    for (size_t i = 0; i < CODE_TEXT_ARRAYS; i++) {
        uint32_t *ids = copy_items(copies, arrays[i], sizeof(uint32_t));
        for (size_t at = 0; at < arrays[i]->count; at++)
            ids[at] = name_records_string(telling->records, telling->string_ids, telling->module,
                                          text_at(telling->names, arrays[i], at));
    }
    name_records_send(telling->records, &(struct meta){META_CODE, .code = code});
}

static size_t samples_in(const struct meta_code *code, const GList *offsets, GHashTable *needed)
{
    size_t samples = 0;
    for (; offsets; offsets = offsets->next)
        if (GPOINTER_TO_SIZE(offsets->data) - code->offset < code->bytes.count)
            samples += GPOINTER_TO_SIZE(g_hash_table_lookup(needed, offsets->data));
    return samples;
}

/* The store has the code of all that was ever hot, and a trace gets that which is hot in it. */
struct code_budget {
    double least_samples;
    size_t bytes;
};

/* In order, since neighbours compress better. */
static void tell_module(const struct telling *telling, GHashTable *needed,
                        struct code_budget *budget)
{
    g_autoptr(GList) offsets = g_list_sort(g_hash_table_get_keys(needed), order_pointers);
    for (const GList *offset = offsets; offset; offset = offset->next)
        tell_offset(telling, offset->data);
    for (guint i = 0; i < telling->names->code->len; i++) {
        const struct meta_code *code = &g_array_index(telling->names->code, struct meta_code, i);
        if (code->bytes.count > budget->bytes ||
            (double)samples_in(code, offsets, needed) <= budget->least_samples)
            continue;
        budget->bytes -= code->bytes.count;
        tell_code(telling, *code);
    }
    name_records_flush(telling->records);
}

bool name_store_write(const NameStore *store, EtlWriter *writer, int fd, GError **error)
{
    uint64_t samples = 0;
    g_autoptr(GHashTable) needs =
        etl_writer_flush_all(writer, error) ? name_needs_read(fd, &samples, error) : NULL;
    if (!needs)
        return false;
    struct code_budget budget = {HOT_CODE_LEAST_SHARE / 2 * (double)samples, HOT_CODE_MOST_BYTES};
    NameRecords *records = name_records_new(1, name_records_to_writer, writer);
    GHashTableIter all;
    void *module;
    void *needed;
    for (g_hash_table_iter_init(&all, needs); g_hash_table_iter_next(&all, &module, &needed);) {
        g_autoptr(GHashTable) string_ids =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        struct telling telling = {g_hash_table_lookup(store->modules, module),
                                  GPOINTER_TO_UINT(module), records, string_ids};
        if (telling.names)
            tell_module(&telling, needed, &budget);
    }
    name_records_free(records);
    return true;
}
