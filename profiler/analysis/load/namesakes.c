#include "profiler/analysis/load/namesakes.h"

#include "base/pair_map.h"

enum {
    MOST_DIRECTORIES = 16
};

/* Names that were found later leave the earlier ones behind. */
static GPtrArray *functions_in_use(const Profile *profile)
{
    g_autofree bool *is_used = g_new0(bool, profile->code.functions->len);
    GPtrArray *functions = g_ptr_array_new();
    for (guint i = 0; i < profile->code.locations->len; i++) {
        const struct location *location = profile_location(profile, i);
        for (uint32_t level = 0; level < location->depth; level++) {
            uint32_t function = profile_frame(profile, location->first_frame + level)->function;
            if (!is_used[function])
                g_ptr_array_add(functions, profile_function(profile, function));
            is_used[function] = true;
        }
    }
    return functions;
}

static void keep_namesakes(GPtrArray *functions, GArray *names)
{
    struct pair_map uses = {0};
    for (guint i = 0; i < functions->len; i++) {
        const struct function *function = functions->pdata[i];
        ++*pair_map_slot(&uses, (uintptr_t)function->name, function->module);
    }
    for (guint i = functions->len; i-- > 0;) {
        const struct function *function = functions->pdata[i];
        if (pair_map_get(&uses, (uintptr_t)function->name, function->module) == 1) {
            g_ptr_array_remove_index_fast(functions, i);
            g_array_remove_index_fast(names, i);
        }
    }
    pair_map_clear(&uses);
}

static void note_names(const GPtrArray *functions, GArray *names)
{
    g_array_set_size(names, functions->len);
    for (guint i = 0; i < functions->len; i++)
        g_array_index(names, const char *, i) = ((struct function *)functions->pdata[i])->name;
}

static void add_variants(Profile *profile, const GPtrArray *functions)
{
    struct pair_map variants = {0}; /* how many each name has */
    struct pair_map seen = {0};
    for (guint i = 0; i < functions->len; i++) {
        const struct function *function = functions->pdata[i];
        const uint64_t key[] = {(uintptr_t)function->name, function->module,
                                (uintptr_t)function->variant};
        if ((*pair_map_slot_of_words(&seen, key, G_N_ELEMENTS(key)))++ == 0)
            ++*pair_map_slot(&variants, (uintptr_t)function->name, function->module);
    }
    for (guint i = 0; i < functions->len; i++) {
        struct function *function = functions->pdata[i];
        g_autofree char *name = g_strconcat(function->name, function->variant, NULL);
        if (pair_map_get(&variants, (uintptr_t)function->name, function->module) > 1)
            function->name = profile_keep(profile, name);
    }
    pair_map_clear(&variants);
    pair_map_clear(&seen);
}

static const char *last_parts(const char *path, unsigned directories)
{
    const char *start = path + strlen(path);
    while (start > path && (start[-1] != '/' || directories-- > 0))
        start--;
    return start;
}

void namesakes_tell_apart(Profile *profile)
{
    g_autoptr(GPtrArray) functions = functions_in_use(profile);
    g_autoptr(GArray) names = g_array_new(false, false, sizeof(const char *)); /* without homes */
    note_names(functions, names);
    keep_namesakes(functions, names);
    add_variants(profile, functions);
    note_names(functions, names);

    for (unsigned directories = 0; directories <= MOST_DIRECTORIES; directories++) {
        keep_namesakes(functions, names);
        for (guint i = 0; i < functions->len; i++) {
            struct function *function = functions->pdata[i];
            if (!function->home)
                continue;
            g_autofree char *name =
                g_strdup_printf("%s (%s)", g_array_index(names, const char *, i),
                                last_parts(function->home, directories));
            function->name = profile_keep(profile, name);
        }
    }
}
