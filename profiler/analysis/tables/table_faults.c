#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/tables/tables.h"

Table *table_of_faults(const Profile *profile, const struct selection *selection)
{
    static const struct column columns[] = {
        {"time", UNIT_MOMENT, .meaning = "at which the major fault was over"},
        {"cpu", UNIT_ID, .meaning = "the CPU, from 0"},
        {"process", UNIT_TEXT, .meaning = "the process's name at that time"},
        {"pid", UNIT_ID, .meaning = "its id"},
        {"tid", UNIT_ID, .meaning = "the thread's id"},
        {"file", UNIT_TEXT, .meaning = "that was read; null for swap"},
        {"file_offset", UNIT_BYTES, .meaning = "within it"},
        {"address", UNIT_ADDRESS, .meaning = "that was touched"},
        {"bytes", UNIT_BYTES,
         .meaning = "that were read; on Linux one page, whatever was read ahead"},
        {"duration_s", UNIT_SECONDS, .meaning = "for which the thread waited, if that is known"},
        {"stack", UNIT_TEXT, .meaning = "root;...;leaf"},
        {"count", UNIT_COUNT, .meaning = "1"},
        {"stack_id", UNIT_ID},
        {0},
    };
    Table *table = table_new_stored(columns);
    g_autoptr(GString) stack = g_string_new(NULL);
    for (guint i = 0; i < profile->paging.faults->len; i++) {
        const struct fault *fault = profile_fault(profile, i);
        if (!span_holds(selection_span(selection), fault->time) ||
            profile_process_of(profile, fault->thread)->is_redacted)
            continue;
        frame_walk_append_folded(g_string_truncate(stack, 0), profile, fault->stack);
        const struct value cells[] = {
            seconds_value(fault->time),
            integer_value(fault->cpu),
            text_value(fault->process_name),
            pid_value(profile, fault->thread),
            integer_value(profile_thread(profile, fault->thread)->tid),
            text_value(fault->file),
            fault->file ? integer_value((int64_t)fault->file_offset) : NULL_VALUE,
            integer_value((int64_t)fault->address),
            integer_value(fault->bytes),
            seconds_value(fault->duration),
            table_copy_text(table, stack->str),
            integer_value(1),
            integer_value(fault->stack),
        };
        table_add_row(table, cells);
    }
    return table;
}
