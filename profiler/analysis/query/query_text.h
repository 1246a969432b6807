/* Makes a query of the lists that a user gives: docs/tables.md has the rule. */
#pragma once

#include "profiler/analysis/query/query.h"

/* Each is a list between commas, or NULL. */
struct query_text {
    const char *columns; /* NAME[:sum|min|max|avg|count|unique] */
    const char *group_by;
    const char *sort; /* as a column, with - or + in front, or :desc or :asc behind */
    const char *plain_columns, *group_columns; /* the table's defaults for `columns` */
};

/* Fills the columns and the order. Titles are kept in `text`. */
bool query_text_parse(struct query *query, const struct query_text *lists, const Table *table,
                      GStringChunk *text, GError **error);

/* Whether a column of the table is read, for the result or by the filter. */
bool query_uses(const struct query *query, const Table *table, const char *column);
