/*
 * Filters, groups, sorts and limits a table, in that order.
 *
 * If the query is `grouped` or any output column is aggregated, the others are the keys by which
 * rows are grouped. Aggregates skip nulls, and one that saw nothing else is null itself, unless it
 * counts.
 */
#pragma once

#include "profiler/analysis/query/aggregate.h"
#include "profiler/analysis/query/filter.h"
#include "profiler/analysis/query/table.h"

#define QUERY_MAX_COLUMNS 96
#define QUERY_MAX_SORT 8
#define QUERY_MAX_CONDITIONS 8

enum direction {
    DIRECTION_NATURAL, /* amounts fall; text, ids and moments rise */
    DIRECTION_RISING,
    DIRECTION_FALLING,
};

struct query_column {
    const char *source;
    const char *title; /* NULL: the same as its source */
    enum aggregate aggregate;
    bool as_share;            /* divided by the query's `whole` */
    bool hidden;              /* groups or sorts, but is not in the result */
    enum direction direction; /* in which it sorts */
};

enum relation {
    COMPARE_EQUAL,
    COMPARE_GREATER,
};

struct condition {
    const char *column;
    enum relation relation;
    struct value value;
};

/* Each list ends at its first entry without a name. */
struct query {
    struct query_column columns[QUERY_MAX_COLUMNS];
    struct condition conditions[QUERY_MAX_CONDITIONS]; /* all must hold */
    const Filter *filter;                              /* may be NULL */
    const struct filter_alias *aliases;
    bool drops_matches;
    bool grouped;
    const char *sort[QUERY_MAX_SORT]; /* titles. Ties keep their order */
    size_t limit;                     /* 0: none */
    double whole;
};

void query_add_condition(struct query *query, const char *column, enum relation relation,
                         struct value value);

/* A stored table. Fails only if the query does not fit the table. */
Table *query_run(const struct query *query, const Table *table, GError **error);

/* The same without rows. */
Table *query_shape(const struct query *query, const Table *table, GError **error);

typedef void query_visitor(void *context, const struct value *cells);

/* Hands over each row of the result instead. Without groups or order, nothing is stored. */
bool query_visit(const struct query *query, const Table *table, query_visitor *visit, void *context,
                 GError **error);

/* clang-format off */
#define PLAIN(column) {.source = (column)}
#define RENAMED(column, name) {.source = (column), .title = (name)}
#define SUM(column, name) {.source = (column), .title = (name), .aggregate = AGGREGATE_SUM}
#define SHARE(column, name) {.source = (column), .title = (name), .as_share = true}
#define SUM_SHARE(column, name) \
    {.source = (column), .title = (name), .aggregate = AGGREGATE_SUM, .as_share = true}
/* clang-format on */
