#include "profiler/output/text/generations.h"

#include <inttypes.h>

#include "profiler/output/text/text_table.h"

enum {
    EVENT,
    CPU,
    ENCODING,
    FIXED_COUNTER,
    MEANING,
};

static Table *encodings(const Table *rows, size_t cpu_count)
{
    Table *table = table_new_stored(NULL);
    table_add_column(table, "event", UNIT_TEXT);
    for (size_t cpu = 0; cpu < cpu_count; cpu++)
        table_add_column(table, table_cell(rows, cpu, CPU).text, UNIT_TEXT);

    g_autofree struct value *cells = g_new(struct value, cpu_count + 1);
    for (size_t first = 0; first < rows->row_count; first += cpu_count) {
        cells[0] = table_cell(rows, first, EVENT);
        for (size_t cpu = 0; cpu < cpu_count; cpu++) {
            struct value fixed = table_cell(rows, first + cpu, FIXED_COUNTER);
            cells[cpu + 1] = table_cell(rows, first + cpu, ENCODING);
            if (fixed.type != VALUE_NULL)
                cells[cpu + 1] =
                    table_take_text(table, g_strdup_printf("%s fixed %" PRId64, cells[cpu + 1].text,
                                                           fixed.integer));
        }
        table_add_row(table, cells);
    }
    return table;
}

/* A row for each distinct meaning of one event, with the CPUs on which it holds. */
static void add_meanings(Table *table, const Table *rows, size_t first, size_t cpu_count)
{
    bool is_first = true;
    for (size_t row = first; row < first + cpu_count; row++) {
        struct value meaning = table_cell(rows, row, MEANING);
        g_autoptr(GString) cpus = g_string_new(NULL);
        size_t sharing = 0;
        bool told = false;
        for (size_t other = first; other < first + cpu_count; other++) {
            if (table_value_compare(table_cell(rows, other, MEANING), meaning) != 0)
                continue;
            told |= other < row;
            g_string_append_printf(cpus, "%s%s", sharing++ ? ", " : "",
                                   table_cell(rows, other, CPU).text);
        }
        if (told)
            continue;
        const struct value cells[] = {
            is_first ? table_cell(rows, row, EVENT) : text_value(" "), meaning,
            table_take_text(table, g_strdup(sharing == cpu_count ? "all" : cpus->str))};
        table_add_row(table, cells);
        is_first = false;
    }
}

void generations_print(const struct terminal *terminal, const Table *rows, size_t cpu_count)
{
    static const struct column columns[] = {
        {"event", UNIT_TEXT}, {"meaning", UNIT_TEXT}, {"On", UNIT_TEXT}, {0}};
    g_autoptr(Table) codes = encodings(rows, cpu_count);
    g_autoptr(Table) meanings = table_new_stored(columns);
    for (size_t first = 0; first < rows->row_count; first += cpu_count)
        add_meanings(meanings, rows, first, cpu_count);

    text_table_print(terminal, codes, SIZE_MAX);
    fputc('\n', terminal->stream);
    text_table_print(terminal, meanings, SIZE_MAX);
}
