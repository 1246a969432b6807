#include "profiler/wpt/wpr_definitions.h"

enum {
    MOST_BASES = 32,
    MOST_ITEMS = 4096,
};

struct resolver {
    WprDefinition *definition;
    const xmlNode *profiles;
    GError **error;
};

typedef bool definition_reader(struct resolver *resolver, const xmlNode *node);

static bool has(const xmlNode *node, const char *attribute, const char *value)
{
    return g_ascii_strcasecmp(xml_attribute(node, attribute), value) == 0;
}

const xmlNode *wpr_list_find(const GPtrArray *list, const char *value)
{
    for (guint i = 0; i < list->len; i++)
        if (has(list->pdata[i], "Value", value))
            return list->pdata[i];
    return NULL;
}

static const xmlNode *find_by_id(const struct resolver *resolver, const char *kind, const char *id)
{
    XML_FOR_EACH (node, resolver->profiles, kind)
        if (has(node, "Id", id))
            return node;
    return NULL;
}

/* Reads a definition's bases, the furthest first, and then itself. */
static bool read_with_bases(struct resolver *resolver, const xmlNode *node, definition_reader *read)
{
    const xmlNode *chain[MOST_BASES] = {node};
    size_t count = 1;
    for (const char *base; *(base = xml_attribute(chain[count - 1], "Base")); count++) {
        if (count == MOST_BASES)
            return xml_fail(node, resolver->error,
                            "the Base of '%s' leads in a circle, or more than %d deep",
                            xml_attribute(node, "Id"), MOST_BASES);
        if (!(chain[count] = find_by_id(resolver, (const char *)node->name, base))) {
            g_ptr_array_add(resolver->definition->unknown_bases, (void *)base);
            break;
        }
    }
    while (count > 0)
        if (!read(resolver, chain[--count]))
            return false;
    return true;
}

/* Under `parent`, a definition stands in place, or is referred to as <KindId Value=...>. */
static bool read_part(struct resolver *resolver, const xmlNode *parent, const char *kind,
                      definition_reader *read)
{
    g_autofree char *reference_kind = g_strconcat(kind, "Id", NULL);
    const xmlNode *reference = xml_child(parent, reference_kind);
    const xmlNode *node = reference ? find_by_id(resolver, kind, xml_attribute(reference, "Value"))
                                    : xml_child(parent, kind);
    if (reference && !node)
        return xml_fail(reference, resolver->error, "no <%s> has the Id '%s'", kind,
                        xml_attribute(reference, "Value"));
    return !node || read_with_bases(resolver, node, read);
}

/* Without an Operation, a list replaces the one that it inherits. */
static bool apply_list(struct resolver *resolver, GPtrArray *values, const xmlNode *list,
                       const char *item)
{
    bool removes = has(list, "Operation", "Remove");
    if (list && !removes && !has(list, "Operation", "Add"))
        g_ptr_array_set_size(values, 0);
    XML_FOR_EACH (node, list, item) {
        g_ptr_array_remove(values, (void *)wpr_list_find(values, xml_attribute(node, "Value")));
        if (!removes)
            g_ptr_array_add(values, node);
        if (values->len > MOST_ITEMS)
            return xml_fail(node, resolver->error, "a list may have at most %d items", MOST_ITEMS);
    }
    return true;
}

static bool read_provider(struct resolver *resolver, const xmlNode *node)
{
    WprDefinition *definition = resolver->definition;
    definition->has_custom_keywords |=
        xml_child(xml_child(node, "Keywords"), "CustomKeyword") != NULL;
    return apply_list(resolver, definition->keywords, xml_child(node, "Keywords"), "Keyword") &&
           apply_list(resolver, definition->stacks, xml_child(node, "Stacks"), "Stack");
}

static bool read_sources(struct resolver *resolver, const xmlNode *node)
{
    XML_FOR_EACH (sources, node, "ProfileSources")
        XML_FOR_EACH (source, sources, "ProfileSource")
            g_ptr_array_add(resolver->definition->sources, source);
    return true;
}

static bool read_counters(struct resolver *resolver, const xmlNode *node)
{
    WprDefinition *definition = resolver->definition;
    return apply_list(resolver, definition->sampled_counters, xml_child(node, "SampledCounters"),
                      "SampledCounter") &&
           apply_list(resolver, definition->read_counters, xml_child(node, "Counters"),
                      "Counter") &&
           read_part(resolver, node, "MicroArchitecturalConfig", read_sources);
}

static bool read_collector(struct resolver *resolver, const xmlNode *node)
{
    WprDefinition *definition = resolver->definition;
    definition->buffer_size =
        xml_child(node, "BufferSize") ? xml_child(node, "BufferSize") : definition->buffer_size;
    definition->buffers =
        xml_child(node, "Buffers") ? xml_child(node, "Buffers") : definition->buffers;
    return true;
}

static void forget_collectors(WprDefinition *definition)
{
    GPtrArray *lists[] = {definition->keywords, definition->stacks, definition->sampled_counters,
                          definition->read_counters, definition->sources};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_set_size(lists[i], 0);
    definition->buffer_size = definition->buffers = NULL;
    definition->has_custom_keywords = false;
}

static bool read_profile(struct resolver *resolver, const xmlNode *node)
{
    WprDefinition *definition = resolver->definition;
    const xmlNode *collectors = xml_child(node, "Collectors");
    const xmlNode *system = xml_child(collectors, "SystemCollectorId");
    system = system ? system : xml_child(collectors, "SystemCollector");
    bool adds = has(collectors, "Operation", "Add");
    bool removes = has(collectors, "Operation", "Remove");
    if (collectors && (removes ? system != NULL : !adds))
        forget_collectors(definition);
    if (!collectors || removes)
        return true;
    definition->has_event_collectors = (adds && definition->has_event_collectors) ||
                                       xml_child(collectors, "EventCollectorId") ||
                                       xml_child(collectors, "HeapEventCollectorId");
    return read_part(resolver, collectors, "SystemCollector", read_collector) &&
           read_part(resolver, system, "SystemProvider", read_provider) &&
           read_part(resolver, system, "HardwareCounter", read_counters);
}

/* Of several that fit, the one that loses least: verbose, and to a file. */
static int merit_of(const xmlNode *profile, const char *name)
{
    g_autofree char *with_level = g_strconcat(xml_attribute(profile, "Name"), ".",
                                              xml_attribute(profile, "DetailLevel"), NULL);
    if (has(profile, "Id", name))
        return 8;
    if (!has(profile, "Name", name) && g_ascii_strcasecmp(with_level, name) != 0)
        return 0;
    return 1 + 2 * has(profile, "DetailLevel", "Verbose") + !has(profile, "LoggingMode", "Memory");
}

static const xmlNode *choose_profile(const xmlNode *profiles, const char *path, const char *name,
                                     GError **error)
{
    const char *wanted = name ? name : xml_attribute(xml_child(profiles, "Profile"), "Name");
    const xmlNode *best = NULL;
    bool has_others = false;
    g_autoptr(GString) list = g_string_new(NULL);
    XML_FOR_EACH (profile, profiles, "Profile") {
        g_string_append_printf(list, "\n  %-32s %s", xml_attribute(profile, "Id"),
                               xml_attribute(profile, "Description"));
        has_others |= merit_of(profile, wanted) == 0;
        if (merit_of(profile, wanted) > (best ? merit_of(best, wanted) : 0))
            best = profile;
    }
    if (list->len == 0)
        g_set_error(error, WPT_ERROR, 0, "%s defines no <Profile>", path);
    else if (!name && has_others)
        g_set_error(
            error, WPT_ERROR, 0,
            "%s has several profiles. Give FILE!NAME, with one of these or its first part:%s", path,
            list->str);
    else if (!best)
        g_set_error(error, WPT_ERROR, 0, "%s has no profile '%s', but:%s", path, name, list->str);
    else
        return best;
    return NULL;
}

bool wpr_definition_find(WprDefinition *definition, const xmlDoc *document, const char *name,
                         GError **error)
{
    struct resolver resolver = {definition, xml_child(xmlDocGetRootElement(document), "Profiles"),
                                error};
    *definition =
        (WprDefinition){choose_profile(resolver.profiles, (const char *)document->URL, name, error),
                        .keywords = g_ptr_array_new(),
                        g_ptr_array_new(),
                        g_ptr_array_new(),
                        g_ptr_array_new(),
                        g_ptr_array_new(),
                        g_ptr_array_new()};
    return definition->profile && read_with_bases(&resolver, definition->profile, read_profile);
}

void wpr_definition_clear(WprDefinition *definition)
{
    GPtrArray *lists[] = {definition->keywords,         definition->stacks,
                          definition->sampled_counters, definition->read_counters,
                          definition->sources,          definition->unknown_bases};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_clear_pointer(&lists[i], g_ptr_array_unref);
}
