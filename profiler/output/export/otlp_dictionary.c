#include "profiler/output/export/otlp_dictionary.h"

#include <inttypes.h>

#include "profiler/output/export/json_pieces.h"

enum part {
    STRINGS,
    MAPPINGS,
    FUNCTIONS,
    LOCATIONS,
    STACKS,
    ATTRIBUTES,
    LINKS,
    TABLES,
};

/* An entry is known by its own JSON. */
struct otlp_dictionary {
    const Profile *profile;
    GHashTable *indexes[TABLES];
    GString *entries[TABLES];
    uint32_t *locations; /* by the profile's own index; 0 if not added yet */
};

/* Takes `entry`. */
static uint32_t intern(OtlpDictionary *dictionary, enum part part, char *entry)
{
    void *index;
    if (g_hash_table_lookup_extended(dictionary->indexes[part], entry, NULL, &index)) {
        g_free(entry);
        return GPOINTER_TO_UINT(index);
    }
    index = GUINT_TO_POINTER(g_hash_table_size(dictionary->indexes[part]));
    g_string_append_c(g_string_append(dictionary->entries[part], entry), ',');
    g_hash_table_insert(dictionary->indexes[part], entry, index);
    return GPOINTER_TO_UINT(index);
}

static char *quote(const char *text)
{
    GString *quoted = g_string_new(NULL);
    json_append(quoted, json_text(text ? text : ""));
    return g_string_free(quoted, false);
}

OtlpDictionary *otlp_dictionary_new(const Profile *profile)
{
    OtlpDictionary *dictionary = g_new(OtlpDictionary, 1);
    *dictionary =
        (OtlpDictionary){profile, .locations = g_new0(uint32_t, profile->code.locations->len)};
    for (enum part part = 0; part < TABLES; part++) {
        dictionary->indexes[part] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        dictionary->entries[part] = g_string_new("[");
        intern(dictionary, part, part == STRINGS ? quote("") : g_strdup("{}"));
    }
    return dictionary;
}

uint32_t otlp_dictionary_string(OtlpDictionary *dictionary, const char *text)
{
    return intern(dictionary, STRINGS, quote(text));
}

uint32_t otlp_dictionary_text_attribute(OtlpDictionary *dictionary, const char *key,
                                        const char *text)
{
    g_autofree char *quoted = quote(text);
    return intern(dictionary, ATTRIBUTES,
                  g_strdup_printf("{\"keyStrindex\":%u,\"value\":{\"stringValue\":%s}}",
                                  otlp_dictionary_string(dictionary, key), quoted));
}

uint32_t otlp_dictionary_number_attribute(OtlpDictionary *dictionary, const char *key,
                                          uint32_t number)
{
    return intern(dictionary, ATTRIBUTES,
                  g_strdup_printf("{\"keyStrindex\":%u,\"value\":{\"intValue\":\"%u\"}}",
                                  otlp_dictionary_string(dictionary, key), number));
}

/* A module is mapped at 0, so that addresses are file offsets in every process. */
static uint32_t mapping_of(OtlpDictionary *dictionary, uint32_t index)
{
    const struct profile_module *module = profile_module(dictionary->profile, index);
    g_autofree char *build_id =
        *module->build_id ? g_strdup_printf("%u", otlp_dictionary_text_attribute(
                                                      dictionary, "process.executable.build_id.gnu",
                                                      module->build_id))
                          : g_strdup("");
    return intern(
        dictionary, MAPPINGS,
        g_strdup_printf("{\"filenameStrindex\":%u,\"attributeIndices\":[%s]}",
                        otlp_dictionary_string(dictionary, index ? module->path : module->name),
                        build_id));
}

static uint32_t function_of(OtlpDictionary *dictionary, const struct frame *frame)
{
    const struct function *function = profile_function(dictionary->profile, frame->function);
    uint32_t name = otlp_dictionary_string(dictionary, function->name);
    return intern(
        dictionary, FUNCTIONS,
        g_strdup_printf("{\"nameStrindex\":%u,\"filenameStrindex\":%u,\"startLine\":\"%u\"}", name,
                        otlp_dictionary_string(dictionary, frame->file), function->start_line));
}

static uint32_t location_of(OtlpDictionary *dictionary, uint32_t index)
{
    if (dictionary->locations[index])
        return dictionary->locations[index];
    const struct location *location = profile_location(dictionary->profile, index);
    GString *entry = g_string_new(NULL);
    g_string_printf(entry, "{\"mappingIndex\":%u,\"address\":\"%" PRIu64 "\",\"lines\":[",
                    mapping_of(dictionary, location->module), location->offset);
    for (uint32_t level = 0; level < location->depth; level++) {
        const struct frame *frame =
            profile_frame(dictionary->profile, location->first_frame + level);
        g_string_append_printf(entry, "{\"functionIndex\":%u,\"line\":\"%u\"},",
                               function_of(dictionary, frame), frame->line);
    }
    json_close(entry, ']');
    return dictionary->locations[index] =
               intern(dictionary, LOCATIONS, g_string_free(g_string_append_c(entry, '}'), false));
}

uint32_t otlp_dictionary_stack(OtlpDictionary *dictionary, uint32_t stack)
{
    GString *entry = g_string_new("{\"locationIndices\":[");
    for (; stack; stack = profile_stack(dictionary->profile, stack)->caller)
        g_string_append_printf(
            entry, "%u,",
            location_of(dictionary, profile_stack(dictionary->profile, stack)->location));
    json_close(entry, ']');
    return intern(dictionary, STACKS, g_string_free(g_string_append_c(entry, '}'), false));
}

void otlp_dictionary_finish(OtlpDictionary *dictionary, GString *text)
{
    static const char *const names[TABLES] = {"string", "mapping",   "function", "location",
                                              "stack",  "attribute", "link"};
    g_string_append_c(text, '{');
    for (enum part part = 0; part < TABLES; part++) {
        json_close(dictionary->entries[part], ']');
        g_string_append_printf(text, "\"%sTable\":%s,", names[part],
                               dictionary->entries[part]->str);
        g_string_free(dictionary->entries[part], true);
        g_hash_table_unref(dictionary->indexes[part]);
    }
    json_close(text, '}');
    g_free(dictionary->locations);
    g_free(dictionary);
}
