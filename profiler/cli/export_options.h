/* The options of `export`, and its work on tables. Each part returns the exit status. */
#pragma once

#include "profiler/analysis/query/query_text.h"
#include "profiler/cli/input.h"

/* Starts zeroed. */
typedef struct export_options {
    Input input;
    char *format, *output, *delimiter;
    char *table, *columns, *group_by, *sort, *limit_text;
    guint64 limit;
    GStrv profiles;
    char *config, *directory, *prefix;
    gboolean list_columns, expand, with_source;
} ExportOptions;

/* One table, as CSV or JSON. */
int export_table(ExportOptions *options, bool as_json);

/* The tables of WPA profiles, as wpaexporter writes them. */
int export_presets(ExportOptions *options);

/* Most formats have no place for doubts, so they go to standard error. */
void export_warn_if_doubtful(const Profile *profile);
