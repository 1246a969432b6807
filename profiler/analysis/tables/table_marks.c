#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/tables/stack_cells.h"
#include "profiler/analysis/tables/tables.h"

Table *table_of_marks(const Profile *profile, const struct selection *selection)
{
    static const struct column columns[] = {
        {"time", UNIT_MOMENT,
         .meaning = "of the instant, or the start of the span; null if that is not in the trace"},
        {"end_s", UNIT_MOMENT, .meaning = "of a span; null if it never ended"},
        {"duration_s", UNIT_SECONDS, .meaning = "of a span, within the trace or the range"},
        {"text", UNIT_TEXT, .meaning = "its name"},
        {"process", UNIT_TEXT, .meaning = "the process that set it"},
        {"pid", UNIT_ID, .meaning = "its id"},
        {"tid", UNIT_ID, .meaning = "the thread that set it"},
        {"stack", UNIT_TEXT, .meaning = "of the call; null for `truecycle mark`"},
        {"count", UNIT_COUNT, .meaning = "1"},
        {"stack_id", UNIT_ID},
        {0},
    };
    Table *table = table_new_stored(columns);
    struct span span = selection_span(selection);
    for (guint i = 0; i < profile->marking.marks->len; i++) {
        const struct mark *mark = profile_mark(profile, i);
        if (mark->end < span.from || mark->time >= span.until)
            continue;
        const struct value cells[] = {
            seconds_value(mark->lacks_start ? NO_TIME : mark->time),
            seconds_value(mark->is_span ? mark->end : NO_TIME),
            seconds_value(mark->is_span
                              ? span_overlap(span, mark->time, MIN(mark->end, profile->extent.end))
                              : NO_TIME),
            text_value(mark->text),
            text_value(profile_process_of(profile, mark->thread)->name),
            pid_value(profile, mark->thread),
            integer_value(profile_thread(profile, mark->thread)->tid),
            stack_cells_text(table, profile, mark->stack),
            integer_value(1),
            integer_unless_zero(mark->stack),
        };
        table_add_row(table, cells);
    }
    return table;
}
