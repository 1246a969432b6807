/* The tables that can be exported. */
#pragma once

#include "profiler/analysis/tables/tables.h"

struct table_kind {
    const char *name;
    Table *(*build)(const Profile *profile, const struct selection *selection);
    const char *plain_columns; /* shown by default; NULL: all that have a meaning */
    const char *group_columns; /* shown by default beside the keys of a grouping */
};

/* The default first, and at the end one without a name. */
extern const struct table_kind table_kinds[];

/* The error lists them. */
const struct table_kind *table_kind_find(const char *name, GError **error);

/* The table for this query. One that sums the samples' weights gets the time without samples too.
 */
Table *table_kind_build(const struct table_kind *kind, const Profile *profile,
                        const struct selection *selection, const struct query *query);

/* A table's default columns, between commas. */
char *table_kind_columns(const struct table_kind *kind, const Table *table);

/* Why the trace has no rows of that kind, or NULL if it has or could have. */
const char *table_kind_absence(const struct table_kind *kind, const Profile *profile);

/* A row for each column: column, type and meaning. */
Table *table_kind_describe(const struct table_kind *kind);

/* Like selection_restrict(), but fails for a table that has no column to select by. */
bool table_kind_restrict(const Table *table, const struct selection *selection, struct query *query,
                         GError **error);
