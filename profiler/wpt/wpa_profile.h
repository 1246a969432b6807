/* A .wpaProfile as queries, one for each of its tables that we have. docs/tables.md has the rule.
 */
#pragma once

#include "profiler/wpt/wpa_tables.h"

struct wpa_preset {
    const struct wpa_table *table;
    const char *file_name; /* without its ending */
    struct query query;    /* its titles are unique, and not for showing */
    Table *header;         /* the columns under the names that wpaexporter gives them */
    struct number_format formats[QUERY_MAX_COLUMNS];
    Filter *filter;
    struct filter_alias *aliases;
};

typedef struct wpa_profile {
    GPtrArray *presets;
    GPtrArray *remarks; /* on what was left out */
    GStringChunk *text;
    bool has_bad_filter;
} WpaProfile;

/* `expand` groups by all keys, where wpaexporter takes the first. */
WpaProfile *wpa_profile_read(const char *path, bool expand, GError **error);
void wpa_profile_free(WpaProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpaProfile, wpa_profile_free)

/* The table to run the preset's query on, and that query with the selection's tasks. */
Table *wpa_preset_prepare(const struct wpa_preset *preset, const Profile *trace,
                          struct selection selection, struct query *query, GError **error);

/* Why the preset has no rows in this trace. */
const char *wpa_preset_absence(const struct wpa_preset *preset, const Profile *trace);
