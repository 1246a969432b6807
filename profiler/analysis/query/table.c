#include "profiler/analysis/query/table.h"

static Table *table_new(const struct column *columns)
{
    Table *table = g_new0(Table, 1);
    table->columns = g_array_new(false, false, sizeof(struct column));
    table->own_text = g_ptr_array_new_with_free_func(g_free);
    table->own_tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    for (; columns && columns->name; columns++)
        g_array_append_vals(table->columns, columns, 1);
    return table;
}

Table *table_new_computed(const struct column *columns, size_t row_count, void *source,
                          GDestroyNotify free_source)
{
    Table *table = table_new(columns);
    table->row_count = row_count;
    table->source = source;
    table->free_source = free_source;
    return table;
}

Table *table_new_stored(const struct column *columns)
{
    Table *table = table_new(columns);
    table->cells = g_array_new(false, false, sizeof(struct value));
    return table;
}

void table_add_column(Table *table, const char *name, enum unit unit)
{
    struct column column = {name, unit, NULL};
    g_array_append_val(table->columns, column);
}

void table_add_row(Table *table, const struct value *cells)
{
    g_array_append_vals(table->cells, cells, table->columns->len);
    table->row_count++;
}

struct value table_take_text(Table *table, char *text)
{
    g_ptr_array_add(table->own_text, text);
    return text_value(text);
}

struct value table_take_table(Table *table, Table *inner)
{
    g_ptr_array_add(table->own_tables, inner);
    return (struct value){VALUE_TABLE, .table = inner};
}

struct value table_copy_text(Table *table, const char *text)
{
    if (!table->copied_text)
        table->copied_text = g_string_chunk_new(4096);
    return text_value(g_string_chunk_insert_const(table->copied_text, text));
}

void table_free(Table *table)
{
    g_ptr_array_unref(table->own_text);
    g_ptr_array_unref(table->own_tables);
    g_clear_pointer(&table->copied_text, g_string_chunk_free);
    if (table->free_source)
        table->free_source(table->source);
    g_clear_pointer(&table->cells, g_array_unref);
    g_array_unref(table->columns);
    g_free(table);
}

int table_find_column(const Table *table, const char *name)
{
    for (guint i = 0; i < table->columns->len; i++)
        if (g_str_equal(table_column(table, i)->name, name))
            return (int)i;
    return -1;
}

int table_look_up_column(const Table *table, const char *name, GError **error)
{
    static const char *const aliases[][2] = {
        {"process_name", "process"},    {"process_id", "pid"},    {"thread_id", "tid"},
        {"thread_name", "thread"},      {"timestamp", "time"},    {"source_file_name", "file"},
        {"source_line_number", "line"}, {"dpc/isr", "interrupt"}, {"counter", "source"},
    };
    g_autofree char *plain = g_strdelimit(g_ascii_strdown(name, -1), " -", '_');
    int index = table_find_column(table, plain);
    for (size_t i = 0; index < 0 && i < G_N_ELEMENTS(aliases); i++)
        if (g_str_equal(plain, aliases[i][0]))
            index = table_find_column(table, aliases[i][1]);
    if (index >= 0 && table_column(table, (size_t)index)->meaning)
        return index;

    g_autoptr(GString) known = g_string_new(NULL);
    for (guint i = 0; i < table->columns->len; i++)
        if (table_column(table, i)->meaning)
            g_string_append_printf(known, "%s%s", known->len ? ", " : "",
                                   table_column(table, i)->name);
    g_set_error(error, ANALYSIS_ERROR, ANALYSIS_ERROR_QUERY,
                "there is no column '%s'; this table has %s", name, known->str);
    return -1;
}

struct value table_cell_named(const Table *table, size_t row, const char *name)
{
    int column = table_find_column(table, name);
    return column < 0 ? NULL_VALUE : table_cell(table, row, (size_t)column);
}

double table_value_number(struct value value)
{
    if (value.type == VALUE_INTEGER)
        return (double)value.integer;
    return value.type == VALUE_REAL ? value.real : 0;
}

int table_value_compare(struct value a, struct value b)
{
    if (a.type == VALUE_TEXT && b.type == VALUE_TEXT)
        return a.text == b.text ? 0 : strcmp(a.text, b.text);
    if (a.type == VALUE_INTEGER && b.type == VALUE_INTEGER)
        return (a.integer > b.integer) - (a.integer < b.integer);
    if (a.type == VALUE_NULL || b.type == VALUE_NULL || a.type == VALUE_TEXT ||
        b.type == VALUE_TEXT)
        return (int)a.type - (int)b.type;
    return (table_value_number(a) > table_value_number(b)) -
           (table_value_number(a) < table_value_number(b));
}

int table_value_compare_as(enum unit unit, struct value a, struct value b)
{
    if (unit != UNIT_ADDRESS || a.type != VALUE_INTEGER || b.type != VALUE_INTEGER)
        return table_value_compare(a, b);
    return ((uint64_t)a.integer > (uint64_t)b.integer) -
           ((uint64_t)a.integer < (uint64_t)b.integer);
}

guint table_value_hash(struct value value)
{
    if (value.type == VALUE_TEXT)
        return g_str_hash(value.text);
    if (value.type == VALUE_REAL)
        return g_double_hash(&value.real);
    return value.type == VALUE_INTEGER ? g_int64_hash(&value.integer) : 0;
}
