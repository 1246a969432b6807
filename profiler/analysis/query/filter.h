/*
 * A row filter in the query syntax of WPA: terms such as [function]:~="alloc", joined by AND, OR,
 * NOT and parentheses. docs/tables.md has the rules.
 *
 * A filter is parsed without a table, and then bound to one. Every error points at its place.
 */
#pragma once

#include "profiler/analysis/query/table.h"

enum {
    FILTER_MOST_NESTING = 64,
    FILTER_MOST_BYTES = 65536,
};

enum filter_operator {
    FILTER_ALL, /* of its children */
    FILTER_ANY,
    FILTER_NONE,
    FILTER_EQUAL,
    FILTER_UNEQUAL,
    FILTER_LESS,
    FILTER_AT_MOST,
    FILTER_GREATER,
    FILTER_AT_LEAST,
    /* The rest are for text. */
    FILTER_CONTAINS,
    FILTER_LACKS,
    FILTER_STARTS,
    FILTER_ENDS,
    FILTER_MATCHES,
};

struct filter_node {
    enum filter_operator test;
    GPtrArray *children; /* NULL for a term */
    char *name, *value;
    size_t name_place, value_place;
    size_t term; /* its index among them */
    GRegex *pattern;
};

typedef struct filter {
    char *text;
    struct filter_node *root;
    GPtrArray *terms; /* in the order of the text */
} Filter;

Filter *filter_parse(const char *text, GError **error);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

/* Sets an ANALYSIS_ERROR_QUERY that shows the text with a mark under `place`. Returns false. */
G_GNUC_PRINTF(4, 5)
bool filter_fail(const char *text, size_t place, GError **error, const char *format, ...);

/* Where a filter's names are not a table's own. */
struct filter_alias {
    const char *column; /* NULL: there is none, so all its cells are null */
    double unit;        /* of a bare number, in the column's own units */
};

typedef struct bound_filter BoundFilter;

/* `aliases` has one for each term, or is NULL. Both must outlive the result. */
BoundFilter *filter_bind(const Filter *filter, const struct filter_alias *aliases,
                         const Table *table, GError **error);
void filter_unbind(BoundFilter *bound);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BoundFilter, filter_unbind)

bool filter_matches(const BoundFilter *bound, size_t row);
