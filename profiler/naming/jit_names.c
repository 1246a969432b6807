#include "profiler/naming/jit_names.h"

#include "symbolize/jit_code.h"

enum {
    NAMES_LISTED = 3
};

struct jit_names {
    JitCode *code;
    GHashTable *told; /* the length of each address's history when it was last answered */
    bool asked, announced, was_full;
};

JitNames *jit_names_new(void)
{
    JitNames *names = g_new(JitNames, 1);
    *names = (JitNames){jit_code_new(), g_hash_table_new(NULL, NULL)};
    return names;
}

void jit_names_free(JitNames *names)
{
    jit_code_free(names->code);
    g_hash_table_unref(names->told);
    g_free(names);
}

static const struct jit_entry *entry_at(const GArray *history, guint index)
{
    return &g_array_index(history, struct jit_entry, index);
}

/* Without times, any of an address's owners may have been the one that ran. */
static char *name_without_times(const GArray *history)
{
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    for (guint i = 0; i < history->len && distinct->len <= NAMES_LISTED; i++)
        if (!g_ptr_array_find(distinct, entry_at(history, i)->name, NULL))
            g_ptr_array_add(distinct, distinct->len < NAMES_LISTED
                                          ? (void *)entry_at(history, i)->name
                                          : "...");
    bool is_certain = distinct->len == 1;
    g_ptr_array_add(distinct, NULL);
    g_autofree char *list = g_strjoinv(" | ", (char **)distinct->pdata);
    return is_certain ? g_steal_pointer(&list) : g_strdup_printf("[one of: %s]", list);
}

static void emit_history(uint32_t module, uint64_t address, const GArray *history,
                         name_record_sink *sink, void *context)
{
    g_autofree char *timeless = entry_at(history, 0)->time ? NULL : name_without_times(history);
    for (guint i = 0; i < (timeless ? 1 : history->len); i++) {
        struct jit_entry entry = *entry_at(history, i);
        if (timeless && history->len > 1)
            entry = (struct jit_entry){0, timeless};
        sink(context,
             &(struct meta){META_GENERATED, .generated = {module, address, entry.time, entry.name,
                                                          entry.file, entry.line}});
    }
}

void jit_names_read(JitNames *names, int fd, uint64_t until)
{
    jit_code_update(names->code, fd, until);
}

void jit_names_emit(JitNames *names, const char *path, uint32_t module, const uint64_t *addresses,
                    size_t count, name_record_sink *sink, void *context)
{
    if (!names->asked) {
        g_autofree char *tried = g_strdup_printf("%s: no entry for this code\n", path);
        sink(context,
             &(struct meta){META_NAMING,
                            .naming = {module, "none", "",
                                       "generated code, which its runtime had not written out yet",
                                       tried}});
    }
    names->asked = true;
    if (jit_code_is_full(names->code) && !names->was_full) {
        sink(context,
             &(struct meta){
                 META_NAMING,
                 .naming = {module, jit_code_source(names->code), path,
                            "generated code, of whose map only 4 million entries are read"}});
        names->announced = names->was_full = true;
    }
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GArray) history = jit_code_history(names->code, addresses[i]);
        void *key = GSIZE_TO_POINTER(addresses[i]);
        if (history->len == GPOINTER_TO_UINT(g_hash_table_lookup(names->told, key)))
            continue;
        if (!names->announced)
            sink(context, &(struct meta){META_NAMING,
                                         .naming = {module, jit_code_source(names->code), path}});
        names->announced = true;
        g_hash_table_insert(names->told, key, GUINT_TO_POINTER(history->len));
        emit_history(module, addresses[i], history, sink, context);
    }
}
