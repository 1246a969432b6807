#include "profiler/output/text/text_report.h"

#include "base/readable.h"
#include "profiler/analysis/views/choice.h"
#include "profiler/output/text/text_charts.h"
#include "profiler/output/text/text_details.h"
#include "profiler/output/text/text_instructions.h"
#include "profiler/output/text/text_line.h"
#include "profiler/output/text/text_stacks.h"
#include "profiler/output/text/text_summary.h"
#include "profiler/output/text/text_table.h"

enum {
    IDLE_ROWS_SHOWN = 5
};

static void print_more(const struct terminal *terminal, size_t count, size_t limit)
{
    if (count <= limit)
        return;
    g_autofree char *more =
        g_strdup_printf("%s more; --limit 0 shows all.", readable_count(count - limit).text);
    terminal_put_wrapped(terminal, STYLE_FAINT, more, 0, 0);
}

static Table *copy_rows(const Table *rows, size_t from, size_t until)
{
    Table *copy = table_new_stored(NULL);
    for (guint i = 0; i < rows->columns->len; i++)
        table_add_column(copy, table_column(rows, i)->name, table_column(rows, i)->unit);
    for (size_t row = from; row < until; row++)
        table_add_row(copy, &g_array_index(rows->cells, struct value, row * rows->columns->len));
    return copy;
}

/* Each direct caller, and behind it the tree that it holds. */
static Table *flatten_callers(const Table *rows, size_t limit)
{
    Table *flat = copy_rows(table_cell_named(rows, 0, "callers").table, 0, 0);
    for (size_t row = 0; row < MIN(rows->row_count, limit); row++) {
        struct value cells[QUERY_MAX_COLUMNS];
        for (guint i = 0; i < flat->columns->len; i++)
            cells[i] = i + 1 < flat->columns->len ? table_cell(rows, row, i) : integer_value(0);
        table_add_row(flat, cells);
        const Table *above = table_cell_named(rows, row, "callers").table;
        for (size_t i = 0; i < above->row_count; i++)
            table_add_row(flat,
                          &g_array_index(above->cells, struct value, i * above->columns->len));
    }
    return flat;
}

/* The rows of threads that only idle come last, and get a table of their own. */
static void print_with_stacks(const struct terminal *terminal, const Table *rows, size_t limit)
{
    size_t count = 0;
    while (count < rows->row_count &&
           table_value_number(table_cell_named(rows, count, "idle")) == 0)
        count++;
    g_autoptr(Table) busy = copy_rows(rows, 0, count);
    g_autoptr(Table) idle = copy_rows(rows, count, rows->row_count);
    if (count > 0) {
        text_table_print(terminal, busy, limit);
        print_more(terminal, count, limit);
    }
    if (idle->row_count > 0) {
        size_t shown = count == 0 || limit == SIZE_MAX ? limit : MIN(limit, IDLE_ROWS_SHOWN);
        terminal_put(terminal, STYLE_PLAIN, count ? "\n" : "");
        terminal_put(terminal, STYLE_PLAIN, "Threads that hardly ran, and were seldom woken:\n");
        text_table_print(terminal, idle, shown);
        print_more(terminal, idle->row_count, shown);
    }
    text_stacks_print(terminal, count > 0 && limit != SIZE_MAX ? busy : rows, limit);
}

static void print_rows(const struct terminal *terminal, const struct view *view, const Table *rows,
                       size_t limit, bool as_times)
{
    g_autoptr(Table) flat = view->layout == VIEW_CALLERS ? flatten_callers(rows, limit) : NULL;
    if (view->layout == VIEW_LISTING) {
        text_details_source(terminal, rows);
    } else if (view->layout == VIEW_INSTRUCTIONS) {
        text_instructions_print(terminal, rows, limit == SIZE_MAX);
    } else if (view->layout == VIEW_TABLE_AND_STACKS) {
        print_with_stacks(terminal, rows, limit);
    } else {
        if (view->layout == VIEW_CHARTS)
            text_charts_usage(terminal, rows, limit);
        else
            (as_times ? text_table_print_times : text_table_print)(terminal, flat ? flat : rows,
                                                                   flat ? SIZE_MAX : limit);
        print_more(terminal, rows->row_count, limit);
    }
    if (view->layout == VIEW_TABLE_AND_PLACES)
        text_details_places(terminal, rows, limit);
}

static void print_heading(const struct terminal *terminal, const Profile *profile,
                          const struct view *view, const struct view_request *request)
{
    struct span range = request->selection.range;
    const struct source *source = profile_source(profile, request->selection.source);
    fputc('\n', terminal->stream);
    if (range.until)
        text_line_print(terminal, "Range", "%s to %s; shares are of the whole recording",
                        readable_time(range.from).text,
                        readable_time(MIN(range.until, profile->extent.end)).text);
    if (request->selection.source != TIMER_SOURCE && !view->about)
        text_line_print(terminal, "Shares", "of %s, %s in all", source->name,
                        source->in_seconds ? readable_seconds(source->total).text
                                           : readable_large(source->total).text);
    if (view->function_label)
        text_line_print(terminal, view->function_label, "of %s",
                        choice_function(profile, request->function, NULL));
}

void text_report_print(const Profile *profile, const Assessment *assessment,
                       const struct view *view, const struct view_request *request,
                       const Table *rows, size_t limit)
{
    struct terminal terminal = terminal_of(stdout);
    const struct selection *selection = &request->selection;
    bool is_whole = selection_has_all_tasks(selection) && !selection->range.until;
    enum source_kind kind = profile_source(profile, selection->source)->kind;
    /* Where the whole trace is empty, the findings say why. */
    if (rows->row_count == 0 && is_whole && view->is_default && !request->function &&
        kind != SOURCE_FAULTS) {
        text_summary_print(&terminal, profile, assessment);
        return;
    }
    text_summary_print_briefly(&terminal, profile, assessment);
    if (rows->row_count == 0) {
        printf("\nThe %s view has no rows%s.\n", view->name, is_whole ? "" : " in this selection");
    } else {
        print_heading(&terminal, profile, view, request);
        print_rows(&terminal, view, rows, limit, kind == SOURCE_WAIT || kind == SOURCE_WALL);
    }
    g_autofree char *footnote = view->footnote          ? view->footnote(profile)
                                : kind == SOURCE_FAULTS ? view_faults_footnote(profile)
                                                        : NULL;
    if (footnote)
        terminal_put_wrapped(&terminal, STYLE_FAINT, footnote, 0, 0);
}
