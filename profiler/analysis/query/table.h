/*
 * A table: typed columns over rows that are either computed on demand or stored.
 *
 * Every view and export is a query on a table, and a query's result is a table again, so the
 * output formats know nothing of profiles. Text in a cell belongs to the profile.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define ANALYSIS_ERROR g_quark_from_static_string("analysis")

enum analysis_error {
    ANALYSIS_ERROR_ABSENT, /* the trace does not have what was asked for */
    ANALYSIS_ERROR_QUERY,  /* no trace could */
};

enum value_type {
    VALUE_NULL,
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_TEXT,
    VALUE_TABLE, /* rows that belong to this one; only in a view */
};

struct value {
    enum value_type type;
    union {
        int64_t integer;
        double real;
        const char *text;
        const struct table *table;
    };
};

/* How a column's values are meant, and so how they are shown. */
enum unit {
    UNIT_TEXT,
    UNIT_ID,
    UNIT_FLAG, /* 0 or 1 */
    UNIT_COUNT,
    UNIT_SECONDS,
    UNIT_MOMENT, /* seconds since the start of the trace */
    UNIT_SHARE,  /* 0 to 1 */
    UNIT_RATIO,
    UNIT_ADDRESS,
    UNIT_BYTES,
    UNIT_TABLE,
    UNIT_CHART, /* text that must not be shortened */
};

/* How one column's numbers are shown, where that is prescribed. */
struct number_format {
    double scale; /* 0: as they are */
    int decimals;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): tables give these in this order */
struct column {
    const char *name;
    enum unit unit;
    struct value (*get)(const void *source, size_t row); /* NULL in a stored table */
    const char *meaning;                                 /* NULL for one that only the views use */
    bool is_transient; /* its text lasts only until the next call */
};

typedef struct table {
    GArray *columns;
    size_t row_count;
    void *source;
    GDestroyNotify free_source;
    bool (*has_row)(void *source, size_t row); /* if not NULL, queries skip the rows it denies */
    bool (*only_adds)(const void *source); /* if not NULL: the row at hand counts in sums alone */
    GArray *cells;                         /* of a stored table, row by row */
    GPtrArray *own_text, *own_tables;
    GStringChunk *copied_text; /* may be NULL */
} Table;

/* `columns` ends with one that has no name. `free_source` may be NULL. */
Table *table_new_computed(const struct column *columns, size_t row_count, void *source,
                          GDestroyNotify free_source);

/* Without rows. `columns` is as above, or NULL to add them one by one. */
Table *table_new_stored(const struct column *columns);
void table_add_column(Table *table, const char *name, enum unit unit);
void table_add_row(Table *table, const struct value *cells);

/* A cell for text that the table will free. A query's result must then not outlive the table. */
struct value table_take_text(Table *table, char *text);
struct value table_take_table(Table *table, Table *inner);
struct value table_copy_text(Table *table, const char *text);

void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* -1 if there is no such column. */
int table_find_column(const Table *table, const char *name);

/* The same for a name that a user gave, in any case or as WPA has it. The error lists the columns.
 */
int table_look_up_column(const Table *table, const char *name, GError **error);

static inline const struct column *table_column(const Table *table, size_t index)
{
    return &g_array_index(table->columns, struct column, index);
}

static inline struct value table_cell(const Table *table, size_t row, size_t column)
{
    if (table->cells)
        return g_array_index(table->cells, struct value, row * table->columns->len + column);
    return table_column(table, column)->get(table->source, row);
}

/* Null if there is no such column. */
struct value table_cell_named(const Table *table, size_t row, const char *name);

#define NULL_VALUE ((struct value){.type = VALUE_NULL})

static inline struct value integer_value(int64_t integer)
{
    return (struct value){VALUE_INTEGER, .integer = integer};
}

static inline struct value integer_unless_zero(int64_t integer)
{
    return integer ? integer_value(integer) : NULL_VALUE;
}

static inline struct value real_value(double real)
{
    return (struct value){VALUE_REAL, .real = real};
}

/* Missing and empty text are both null. */
static inline struct value text_value(const char *text)
{
    return text && *text ? (struct value){VALUE_TEXT, .text = text} : NULL_VALUE;
}

static inline struct value share_value(double part, double whole)
{
    return whole > 0 ? real_value(part / whole) : NULL_VALUE;
}

/* 0 unless it is a number. */
double table_value_number(struct value value);

/* Null sorts before numbers, and numbers before text. */
int table_value_compare(struct value a, struct value b);

/* The same, but addresses have no sign. */
int table_value_compare_as(enum unit unit, struct value a, struct value b);
guint table_value_hash(struct value value);
