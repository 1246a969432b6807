#include "profiler/output/text/text_report.h"

#include "base/readable.h"
#include "profiler/analysis/views/choice.h"
#include "profiler/output/text/text_charts.h"
#include "profiler/output/text/text_details.h"
#include "profiler/output/text/text_line.h"
#include "profiler/output/text/text_stacks.h"
#include "profiler/output/text/text_summary.h"
#include "profiler/output/text/text_table.h"

void text_report_print(const Profile *profile, const Assessment *assessment,
                       const struct view *view, const struct view_request *request,
                       const Table *rows, size_t limit)
{
    struct terminal terminal = terminal_of(stdout);
    text_summary_print(&terminal, profile, assessment);
    if (rows->row_count == 0) {
        const struct selection *selection = &request->selection;
        bool is_whole =
            selection_has_all_tasks(selection) && !selection->range.until && !selection->filter;
        /* Where the whole trace is empty, the findings have said why. */
        if (!is_whole || !view->is_default)
            printf("\nThe %s view has no rows%s.\n", view->name,
                   is_whole ? "" : " in this selection");
        return;
    }
    fputc('\n', stdout);
    struct span range = request->selection.range;
    if (range.until)
        text_line_print(&terminal, "Range", "%s to %s; shares are of the whole recording",
                        readable_time(range.from).text,
                        readable_time(MIN(range.until, profile->extent.end)).text);
    if (request->selection.source != TIMER_SOURCE && !view->about)
        text_line_print(&terminal, "Shares", "of %s",
                        profile_source(profile, request->selection.source)->name);
    if (view->layout == VIEW_LISTING) {
        text_details_source(&terminal, rows);
        return;
    }
    if (view->function_label)
        text_line_print(&terminal, view->function_label, "of %s",
                        choice_function(profile, request->function, NULL));
    (view->layout == VIEW_CHARTS ? text_charts_usage : text_table_print)(&terminal, rows, limit);
    if (rows->row_count > limit) {
        g_autofree char *more = g_strdup_printf("%s more; --limit 0 shows all.",
                                                readable_count(rows->row_count - limit).text);
        terminal_put_wrapped(&terminal, STYLE_FAINT, more, 0, 0);
    }
    const char *footnote = view->footnote ? view->footnote(profile) : NULL;
    if (footnote)
        terminal_put_wrapped(&terminal, STYLE_FAINT, footnote, 0, 0);
    if (view->layout == VIEW_TABLE_AND_PLACES)
        text_details_places(&terminal, rows, limit);
    if (view->layout == VIEW_TABLE_AND_STACKS)
        text_stacks_print(&terminal, rows, limit);
}
