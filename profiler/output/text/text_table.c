#include "profiler/output/text/text_table.h"

#include <inttypes.h>

#include "base/readable.h"
#include "base/safe_text.h"
#include "profiler/output/text/tree_guides.h"

enum {
    GAP = 2,
    COMFORTABLE_TEXT = 24,
    NARROWEST_TEXT = 6,
    WIDEST_HEADING = 48,
};

struct heading {
    const char *column;
    const char *title;   /* NULL: never shown as a column */
    unsigned expendable; /* the highest goes first when room is short; 0 stays */
    bool faint;
    bool only_if_filled;
};

static const struct heading headings[] = {
    {"self_share", "Self", 0, false},
    {"total_share", "Total", 0, false},
    {"share", "Share", 0, false},
    {"self_s", NULL, 0, false},
    {"total_s", NULL, 0, false},
    {"cpu_time_s", "CPU time", 0, false},
    {"samples", "Samples", 5, true},
    {"function", "Function", 0, false},
    {"module", "Module", 0, true},
    {"file", "Line", 0, false, true},
    {"line", NULL, 0, false},
    {"depth", NULL, 0, false},
    {"inlined", NULL, 0, false},
    {"process", "Process", 0, false},
    {"thread", "Thread", 0, false},
    {"pid", "PID", 0, false},
    {"tid", "TID", 0, false},
    {"parent_pid", "Parent", 2, true},
    {"start_s", "Start", 4, true},
    {"end_s", "End", 4, true},
    {"exit_status", "Exit", 3, true},
    {"executable", NULL, 0, false},
    {"command_line", "Command line", 1, false},
    {"names", "Names", 0, false},
    {"names_problem", "Why not better", 1, false},
    {"build_id", "Build id", 6, true},
    {"path", "Path", 7, true},
    {"names_file", "From", 8, true},
    {"tried", NULL},
    {"self_events", NULL},
    {"total_events", NULL},
    {"cpi", "CPI", 0, false, true},
    {"count", "Count"},
    {"margin_share", "+-", 0, false, true},
    {"event", "Event"},
    {"note", "Note"},
    {"scaled", NULL},
    {"running_share", NULL},
    {"reason", NULL},
    {"scope", NULL},
    {"definition", NULL},
    {"meaning", "Meaning", 1},
    {"fixed_counter", "Fixed", 2, true, true},
    {"interval", "Interval"},
    {"encoding", "Code", 3, true, true},
    {"counts", NULL},
    {"status", "Status"},
    {"core_type", "Core", 0, false, true},
    {"mode", "Mode"},
    {"expected", "Expected", 0, false, true},
    {"observed", "Observed", 0, false, true},
    {"samples_due", "Due"},
    {"samples_taken", "Samples"},
    {"result", "Result"},
    {"column", "Column"},
    {"type", "Type"},
    {"family_cpu_time_s", "With children", 5},
    {"wait_time_s", "Blocked", 0, false, true},
    {"inactive_time_s", "Runnable", 0, false, true},
    {"wait_s", "Blocked"},
    {"longest_s", "Longest", 2},
    {"still_blocked", NULL},
    {"stuck", "Stuck", 0, false, true},
    {"idle", NULL},
    {"under", "Under", 0, false, true},
    {"program", "Program"},
    {"processes", "Processes"},
    {"longest_cpu_time_s", "Largest", 1},
    {"cpu_in_calls_s", "CPU in calls", 1},
    {"kind", "Kind"},
    {"lock", "Lock"},
    {"call", "Call", 3},
    {"address", NULL},
    {"addresses", NULL},
    {"sampled", NULL},
    {"estimated_share", "Estimated", 4, true, true},
    {"stack", NULL},
    {"mapped_file", "File"},
    {"time", "Time"},
    {"duration_s", "Length", 0, false, true},
    {"text", "Mark"},
    {"time_s", "Time"},
    {"events", "Events"},
    {"peak", "Peak"},
    {"interval_s", NULL},
    {"over_time", "Over time"},
};

struct text_column {
    struct heading heading;
    bool is_text, is_chart;
    size_t width;
    GPtrArray *cells;
    GPtrArray *guides; /* NULL, or a prefix for each cell that is never shortened */
};

static void text_column_clear(void *data)
{
    struct text_column *column = data;
    g_ptr_array_unref(column->cells);
    g_clear_pointer(&column->guides, g_ptr_array_unref);
}

static struct heading heading_of(const char *name, bool as_times)
{
    static const struct heading of_times[] = {
        {"self_s", "Self time"}, {"total_s", "Total time"}, {"samples", NULL}};
    for (size_t i = 0; as_times && i < G_N_ELEMENTS(of_times); i++)
        if (g_str_equal(of_times[i].column, name))
            return of_times[i];
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        if (g_str_equal(headings[i].column, name))
            return headings[i];
    return (struct heading){name, name, 0, false};
}

static char *format_text(const Table *table, size_t row, const char *name, const char *text)
{
    g_autofree char *safe = safe_text(text);
    struct value line = table_cell_named(table, row, "line");
    if (g_str_equal(name, "file") && line.type != VALUE_NULL)
        return g_strdup_printf("%s:%" PRId64, safe, line.integer);
    if (g_str_equal(name, "function") &&
        table_value_number(table_cell_named(table, row, "inlined")) != 0)
        return g_strconcat(safe, " (inlined)", NULL);
    return g_steal_pointer(&safe);
}

static char *format_cell(const Table *table, size_t row, size_t index)
{
    const struct column *column = table_column(table, index);
    struct value value = table_cell(table, row, index);
    if (value.type == VALUE_NULL)
        return g_strdup("-");
    switch (column->unit) {
    case UNIT_TEXT:
        return format_text(table, row, column->name, value.text);
    case UNIT_CHART:
        return g_strdup(value.text);
    case UNIT_SHARE:
        return g_strdup(readable_share(value.real).text);
    case UNIT_SECONDS:
    case UNIT_MOMENT:
        return g_strdup(readable_seconds(value.real).text);
    case UNIT_RATIO:
        return g_strdup_printf("%.2f", value.real);
    case UNIT_COUNT:
        return g_strdup(readable_count((uint64_t)table_value_number(value)).text);
    default:
        return g_strdup_printf("%" PRId64, value.integer);
    }
}

static const char *guide_of(const struct text_column *column, size_t row)
{
    return column->guides ? column->guides->pdata[row] : "";
}

static bool is_filled(const Table *table, size_t column, size_t rows)
{
    const char *name = table_column(table, column)->name;
    bool zero_is_empty = g_str_equal(name, "stuck") || g_str_equal(name, "estimated_share");
    for (size_t row = 0; row < rows; row++)
        if (table_cell(table, row, column).type != VALUE_NULL &&
            !(zero_is_empty && table_value_number(table_cell(table, row, column)) == 0))
            return true;
    return false;
}

static GArray *format_columns(const struct terminal *terminal, const Table *table, size_t rows,
                              bool as_times)
{
    GArray *columns = g_array_new(false, false, sizeof(struct text_column));
    g_array_set_clear_func(columns, text_column_clear);
    int depth = table_find_column(table, "depth");

    for (guint i = 0; i < table->columns->len; i++) {
        struct text_column column = {heading_of(table_column(table, i)->name, as_times),
                                     .is_text = table_column(table, i)->unit == UNIT_TEXT,
                                     .is_chart = table_column(table, i)->unit == UNIT_CHART};
        if (!column.heading.title || table_column(table, i)->unit == UNIT_TABLE ||
            (column.heading.only_if_filled && !is_filled(table, i, rows)))
            continue;
        column.width = MIN(terminal_width_of(column.heading.title), WIDEST_HEADING);
        column.cells = g_ptr_array_new_with_free_func(g_free);
        bool is_process = g_str_equal(column.heading.column, "process");
        if (depth >= 0 && (is_process || g_str_equal(column.heading.column, "function")))
            column.guides = tree_guides(table, (size_t)depth, rows, terminal->unicode, is_process);
        for (size_t row = 0; row < rows; row++) {
            g_ptr_array_add(column.cells, format_cell(table, row, i));
            column.width = MAX(column.width, terminal_width_of(guide_of(&column, row)) +
                                                 terminal_width_of(column.cells->pdata[row]));
        }
        g_array_append_val(columns, column);
    }
    return columns;
}

static struct text_column *column_at(const GArray *columns, guint index)
{
    return &g_array_index(columns, struct text_column, index);
}

static size_t width_with_text_cut_to(const GArray *columns, size_t most)
{
    size_t total = 0;
    for (guint i = 0; i < columns->len; i++) {
        const struct text_column *column = column_at(columns, i);
        total += (i ? GAP : 0) + (column->is_text ? MIN(column->width, most) : column->width);
    }
    return total;
}

static bool drop_a_column(GArray *columns)
{
    guint worst = 0;
    for (guint i = 1; i < columns->len; i++)
        if (column_at(columns, i)->heading.expendable >=
            column_at(columns, worst)->heading.expendable)
            worst = i;
    if (column_at(columns, worst)->heading.expendable == 0)
        return false;
    g_array_remove_index(columns, worst);
    return true;
}

static void fit(GArray *columns, size_t width)
{
    if (width_with_text_cut_to(columns, SIZE_MAX) <= width)
        return;
    while (width_with_text_cut_to(columns, COMFORTABLE_TEXT) > width && drop_a_column(columns))
        continue;

    size_t most = MAX(width, NARROWEST_TEXT);
    while (most > NARROWEST_TEXT && width_with_text_cut_to(columns, most) > width)
        most--;
    for (guint i = 0; i < columns->len; i++)
        if (column_at(columns, i)->is_text)
            column_at(columns, i)->width = MIN(column_at(columns, i)->width, most);
}

static void print_cell(const struct terminal *terminal, const struct text_column *column,
                       const char *guide, const char *text, enum style style, bool is_last)
{
    g_autofree char *fitted_guide = terminal_shorten(terminal, guide, column->width * 2 / 3);
    size_t room = column->width - terminal_width_of(fitted_guide);
    g_autofree char *fitted = terminal_shorten(terminal, text, room);
    int padding = (int)(room - MIN(room, terminal_width_of(fitted)));

    fprintf(terminal->stream, "%*s", column->is_text || column->is_chart ? 0 : padding, "");
    if (*guide)
        terminal_put(terminal, STYLE_FAINT, fitted_guide);
    terminal_put(terminal, style, fitted);
    if (is_last)
        fputc('\n', terminal->stream);
    else
        fprintf(terminal->stream, "%*s", GAP + (column->is_text ? padding : 0), "");
}

static enum style style_of(const struct text_column *column, const char *cell)
{
    if (column->heading.faint)
        return STYLE_FAINT;
    bool is_marker = g_str_equal(column->heading.column, "function") && cell[0] == '[' &&
                     g_str_has_suffix(cell, "]");
    return is_marker ? STYLE_WARNING : STYLE_PLAIN;
}

static void print(const struct terminal *terminal, const Table *table, size_t limit, bool as_times)
{
    size_t rows = MIN(table->row_count, limit);
    g_autoptr(GArray) columns = format_columns(terminal, table, rows, as_times);
    fit(columns, terminal->width);

    for (guint i = 0; i < columns->len; i++)
        print_cell(terminal, column_at(columns, i), "", column_at(columns, i)->heading.title,
                   STYLE_STRONG, i + 1 == columns->len);
    for (size_t row = 0; row < rows; row++) {
        for (guint i = 0; i < columns->len; i++) {
            const struct text_column *column = column_at(columns, i);
            const char *cell = column->cells->pdata[row];
            print_cell(terminal, column, guide_of(column, row), cell, style_of(column, cell),
                       i + 1 == columns->len);
        }
    }
}

void text_table_print(const struct terminal *terminal, const Table *table, size_t limit)
{
    print(terminal, table, limit, false);
}

void text_table_print_times(const struct terminal *terminal, const Table *table, size_t limit)
{
    print(terminal, table, limit, true);
}
