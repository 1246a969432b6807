/* One profile of a .wprp, with all that it refers to and inherits. */
#pragma once

#include "profiler/wpt/xml.h"

/* The lists hold elements of the document, each Value once. */
typedef struct wpr_definition {
    const xmlNode *profile;
    const xmlNode *buffer_size, *buffers; /* may be NULL */
    GPtrArray *keywords, *stacks;
    GPtrArray *sampled_counters, *read_counters, *sources;
    GPtrArray *unknown_bases; /* the names of built-in definitions, which only Windows has */
    bool has_event_collectors, has_custom_keywords;
} WprDefinition;

/* `name` is NULL, or Name, Name.DetailLevel or a whole Id. The error lists the profiles. */
bool wpr_definition_find(WprDefinition *definition, const xmlDoc *document, const char *name,
                         GError **error);
void wpr_definition_clear(WprDefinition *definition);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WprDefinition, wpr_definition_clear)

/* The element with that Value, in any case, or NULL. */
const xmlNode *wpr_list_find(const GPtrArray *list, const char *value);
