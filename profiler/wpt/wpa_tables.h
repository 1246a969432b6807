/* The tables and columns of WPA that we have, and which of ours each one is. */
#pragma once

#include "profiler/analysis/tables/table_kind.h"

struct wpa_column {
    const char *guid; /* its first part, which is enough within a table */
    const char *name;
    const char *ours;
    char time_unit; /* s, m or u, as in a CellFormat; 0 unless it is a time */
};

struct wpa_table {
    const char *guid, *name;
    const char *ours;
    const struct wpa_column *columns;
    bool of_counters; /* their samples, and not the timer's */
};

/* NULL for one that we lack. */
const struct wpa_table *wpa_table_find(const char *guid);

/* By its guid, which may be "", or else by its name. */
const struct wpa_column *wpa_column_find(const struct wpa_table *table, const char *guid,
                                         const char *name);
