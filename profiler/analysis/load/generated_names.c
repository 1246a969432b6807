#include "profiler/analysis/load/generated_names.h"

#include "base/pair_map.h"

struct owner {
    uint64_t since;
    struct generated_name name;
    uint32_t earlier; /* the same address's next owner in the list, + 1 */
};

struct generated_names {
    struct pair_map lists; /* an address's newest entry in `owners`, + 1 */
    GArray *owners;
    GStringChunk *text;
    bool has_reuse;
};

GeneratedNames *generated_names_new(void)
{
    GeneratedNames *names = g_new0(GeneratedNames, 1);
    names->owners = g_array_new(false, false, sizeof(struct owner));
    names->text = g_string_chunk_new(4096);
    return names;
}

void generated_names_free(GeneratedNames *names)
{
    pair_map_clear(&names->lists);
    g_array_unref(names->owners);
    g_string_chunk_free(names->text);
    g_free(names);
}

static struct owner *owner_at(const GeneratedNames *names, uint32_t number)
{
    return &g_array_index(names->owners, struct owner, number - 1);
}

void generated_names_add(GeneratedNames *names, uint32_t module, uint64_t address, uint64_t since,
                         struct generated_name name)
{
    uint32_t *list = pair_map_slot(&names->lists, address, module);
    name.function = g_string_chunk_insert_const(names->text, name.function);
    name.file = g_string_chunk_insert_const(names->text, name.file);
    for (uint32_t known = *list; known; known = owner_at(names, known)->earlier) {
        if (owner_at(names, known)->since == since) {
            owner_at(names, known)->name = name;
            return;
        }
    }
    names->has_reuse |= *list != 0;
    *list = PROFILE_ADD(names->owners, (struct owner){since, name, *list}) + 1;
}

bool generated_names_have_reuse(const GeneratedNames *names)
{
    return names->has_reuse;
}

const struct generated_name *generated_names_find(const GeneratedNames *names, uint32_t module,
                                                  uint64_t address, uint64_t time, uint32_t *number)
{
    uint32_t list = pair_map_get(&names->lists, address, module);
    *number = 0;
    if (!list || !owner_at(names, list)->earlier)
        return NULL;

    /* A sample from before all owners goes to the first, whose record came a moment late. */
    uint32_t first = list;
    for (; list; list = owner_at(names, list)->earlier) {
        uint64_t since = owner_at(names, list)->since;
        if (since <= time && (!*number || since > owner_at(names, *number)->since))
            *number = list;
        if (since < owner_at(names, first)->since)
            first = list;
    }
    *number = *number ? *number : first;
    return &owner_at(names, *number)->name;
}
