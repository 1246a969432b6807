/* The samples table: the columns of a source's events. */
#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/tables/source_rows.h"
#include "profiler/analysis/tables/tables.h"
#include "profiler/analysis/tables/wpa_cells.h"

/* A query asks whether a row exists before it reads it, which is when `event` is filled. */
struct rows {
    struct source_rows events;
    struct source_row event;
    GString *text, *wpa_text;
    WpaCells *wpa;
    double *totals; /* by source, within the range; NULL until they are needed */
};

static bool has_row(void *source, size_t row)
{
    struct rows *rows = source;
    return source_rows_get(&rows->events, row, &rows->event);
}

static bool only_adds(const void *rows)
{
    return ((const struct rows *)rows)->event.count == 0;
}

static const struct source_row *event_in(const struct rows *rows)
{
    return &rows->event;
}

static const Profile *profile_in(const struct rows *rows)
{
    return rows->events.profile;
}

static const struct profile_thread *thread_in(const struct rows *rows)
{
    return profile_thread(profile_in(rows), rows->event.thread);
}

static const struct location *location_in(const struct rows *rows)
{
    return profile_location(profile_in(rows),
                            profile_stack(profile_in(rows), rows->event.stack)->location);
}

static const struct frame *frame_in(const struct rows *rows)
{
    return profile_leaf(profile_in(rows), rows->event.stack);
}

static const struct function *function_in(const struct rows *rows)
{
    return profile_function(profile_in(rows), frame_in(rows)->function);
}

static const struct profile_module *module_in(const struct rows *rows)
{
    static const struct profile_module none = {0};
    const struct function *function = function_in(rows);
    return function->kind == FUNCTION_MARKER ? &none
                                             : profile_module(profile_in(rows), function->module);
}

static double total_of(struct rows *rows, uint32_t source)
{
    if (!rows->totals) {
        rows->totals = g_new0(double, profile_in(rows)->sampling.sources->len);
        struct source_row event;
        for (size_t row = 0; row < rows->events.count; row++)
            if (source_rows_get(&rows->events, row, &event))
                rows->totals[event.source] += event.weight;
    }
    return rows->totals[source];
}

static struct value get_time(const void *rows, size_t row)
{
    return only_adds(rows) || profile_in(rows)->tells.no_times
               ? NULL_VALUE
               : seconds_value(event_in(rows)->from);
}

static struct value get_cpu(const void *rows, size_t row)
{
    return event_in(rows)->cpu < 0 ? NULL_VALUE : integer_value(event_in(rows)->cpu);
}

static struct value get_process(const void *rows, size_t row)
{
    return text_value(event_in(rows)->process_name);
}

static struct value get_pid(const void *rows, size_t row)
{
    return pid_value(profile_in(rows), event_in(rows)->thread);
}

static struct value get_tid(const void *rows, size_t row)
{
    return integer_value(thread_in(rows)->tid);
}

static struct value get_thread(const void *rows, size_t row)
{
    return text_value(thread_in(rows)->name);
}

static struct value get_source(const void *rows, size_t row)
{
    return text_value(profile_source(profile_in(rows), event_in(rows)->source)->name);
}

static struct value get_module(const void *rows, size_t row)
{
    return text_value(module_in(rows)->name);
}

static struct value get_function(const void *rows, size_t row)
{
    return text_value(function_in(rows)->name);
}

static struct value get_file(const void *rows, size_t row)
{
    return text_value(frame_in(rows)->file);
}

static struct value get_line(const void *rows, size_t row)
{
    return integer_unless_zero(frame_in(rows)->line);
}

static struct value get_address(const void *rows, size_t row)
{
    return integer_unless_zero((int64_t)event_in(rows)->address);
}

static struct value get_offset(const void *rows, size_t row)
{
    return module_in(rows)->name ? integer_value((int64_t)location_in(rows)->offset) : NULL_VALUE;
}

static struct value get_stack(const void *rows, size_t row)
{
    GString *text = g_string_truncate(((const struct rows *)rows)->text, 0);
    frame_walk_append_folded(text, profile_in(rows), event_in(rows)->stack);
    return text_value(text->str);
}

static struct value get_kind(const void *rows, size_t row)
{
    return event_in(rows)->part == ROWS_BLOCKED
               ? text_value(waiting_kind_name(
                     profile_stint(profile_in(rows), event_in(rows)->index)->kind))
               : NULL_VALUE;
}

static struct value get_count(const void *rows, size_t row)
{
    return integer_value(event_in(rows)->count);
}

static struct value get_ranked_name(const void *rows, size_t row)
{
    const Profile *profile = profile_in(rows);
    uint32_t process = profile_thread(profile, event_in(rows)->thread)->process;
    return profile_process(profile, process)->pid == 0 ? text_value(ranked_name(profile, process))
                                                       : get_process(rows, row);
}

static struct value get_weight(const void *rows, size_t row)
{
    return real_value(event_in(rows)->weight);
}

static struct value get_idle(const void *rows, size_t row)
{
    return integer_value(event_in(rows)->is_idle);
}

static struct value get_interrupt(const void *rows, size_t row)
{
    uint8_t flags = event_in(rows)->flags;
    if (flags & ETL_SAMPLE_IN_ISR)
        return text_value("ISR");
    return text_value(flags & ETL_SAMPLE_IN_DPC ? "DPC" : NULL);
}

static struct value get_module_or_gap(const void *rows, size_t row)
{
    return text_value(module_in(rows)->name ? module_in(rows)->name : function_in(rows)->name);
}

static struct value get_path(const void *rows, size_t row)
{
    return text_value(module_in(rows)->path);
}

static struct value get_build_id(const void *rows, size_t row)
{
    return text_value(module_in(rows)->build_id);
}

static struct value get_names(const void *rows, size_t row)
{
    return text_value(module_in(rows)->names_source);
}

static struct value get_names_problem(const void *rows, size_t row)
{
    return text_value(module_in(rows)->names_problem);
}

static struct value get_names_file(const void *rows, size_t row)
{
    return text_value(module_in(rows)->names_file);
}

static struct value get_tried(const void *rows, size_t row)
{
    return text_value(module_in(rows)->names_tried);
}

static struct value get_stack_id(const void *rows, size_t row)
{
    return integer_value(event_in(rows)->stack);
}

static struct value get_thread_index(const void *rows, size_t row)
{
    return integer_value(event_in(rows)->thread);
}

static struct value get_index(const void *rows, size_t row)
{
    return integer_value(event_in(rows)->index);
}

static struct value get_from_ns(const void *rows, size_t row)
{
    return integer_value((int64_t)event_in(rows)->from);
}

static struct value get_until_ns(const void *rows, size_t row)
{
    return integer_value((int64_t)event_in(rows)->until);
}

static struct value get_wpa_process(const void *rows, size_t row)
{
    return wpa_cells_process(((const struct rows *)rows)->wpa, event_in(rows)->thread,
                             event_in(rows)->process_name);
}

static struct value get_wpa_stack(const void *rows, size_t row)
{
    return wpa_cells_stack(profile_in(rows),
                           event_in(rows)->lacks_stack ? 0 : event_in(rows)->stack,
                           ((const struct rows *)rows)->wpa_text);
}

static struct value get_start_module(const void *rows, size_t row)
{
    return wpa_cells_start(((const struct rows *)rows)->wpa, event_in(rows)->thread, true);
}

static struct value get_start_function(const void *rows, size_t row)
{
    return wpa_cells_start(((const struct rows *)rows)->wpa, event_in(rows)->thread, false);
}

static struct value get_part(const void *rows, size_t row)
{
    return integer_value(event_in(rows)->part);
}

static struct value get_period(const void *rows, size_t row)
{
    const struct source_row *event = event_in(rows);
    return integer_value((int64_t)(event->part == ROWS_SAMPLES
                                       ? profile_sample_period(profile_in(rows), event->index)
                                       : profile_source(profile_in(rows), event->source)->period));
}

static struct value get_source_id(const void *rows, size_t row)
{
    return integer_value(event_in(rows)->source);
}

static struct value get_share(const void *rows, size_t row)
{
    return share_value(event_in(rows)->weight,
                       total_of((struct rows *)rows, event_in(rows)->source));
}

static void rows_free(void *data)
{
    struct rows *rows = data;
    g_string_free(rows->text, true);
    g_string_free(rows->wpa_text, true);
    wpa_cells_free(rows->wpa);
    g_free(rows->totals);
    g_free(rows);
}

Table *table_of_samples(const Profile *profile, const struct selection *selection,
                        struct sample_rows which)
{
    static const struct column columns[] = {
        {"time", UNIT_MOMENT, get_time, "when it was taken, or a wait began"},
        {"cpu", UNIT_ID, get_cpu, "the CPU, from 0"},
        {"process", UNIT_TEXT, get_process, "the process's name at that time"},
        {"pid", UNIT_ID, get_pid, "its id"},
        {"tid", UNIT_ID, get_tid, "the thread's id"},
        {"thread", UNIT_TEXT, get_thread, "its last name"},
        {"source", UNIT_TEXT, get_source, "timer, a counter's name, wait, wall or faults"},
        {"module", UNIT_TEXT, get_module, "the file of the innermost frame"},
        {"function", UNIT_TEXT, get_function,
         "its function, inlined or not; module+0xoffset without a name"},
        {"file", UNIT_TEXT, get_file, "its source file"},
        {"line", UNIT_ID, get_line, "its line"},
        {"address", UNIT_ADDRESS, get_address, "the instruction, in the process"},
        {"offset", UNIT_ADDRESS, get_offset, "the instruction, in its module"},
        {"stack", UNIT_TEXT, get_stack, "root;...;leaf, as in the folded format",
         .is_transient = true},
        {"kind", UNIT_TEXT, get_kind, "of a wait: lock, condition, sleep, disk and so on"},
        {"count", UNIT_COUNT, get_count, "1"},
        {"weight", UNIT_SECONDS, get_weight,
         "what it stands for: seconds, or events for a counter and for faults"},
        {"idle", UNIT_FLAG, get_idle, "whether it is of Windows' idle thread"},
        {"interrupt", UNIT_TEXT, get_interrupt, "DPC or ISR, where Windows was serving one"},
        {"module_or_gap", UNIT_TEXT, get_module_or_gap},
        {"path", UNIT_TEXT, get_path, "the module's path"},
        {"build_id", UNIT_TEXT, get_build_id, "the module's build id"},
        {"names", UNIT_TEXT, get_names},
        {"names_problem", UNIT_TEXT, get_names_problem},
        {"names_file", UNIT_TEXT, get_names_file},
        {"tried", UNIT_TEXT, get_tried},
        {"ranked_name", UNIT_TEXT, get_ranked_name},
        {"stack_id", UNIT_ID, get_stack_id},
        {"thread_index", UNIT_ID, get_thread_index},
        {"index", UNIT_ID, get_index},
        {"from_ns", UNIT_ID, get_from_ns},
        {"until_ns", UNIT_ID, get_until_ns},
        {"wpa_process", UNIT_TEXT, get_wpa_process, .is_transient = true},
        {"wpa_stack", UNIT_TEXT, get_wpa_stack, .is_transient = true},
        {"start_module", UNIT_TEXT, get_start_module},
        {"start_function", UNIT_TEXT, get_start_function},
        {"part", UNIT_ID, get_part},
        {"period", UNIT_COUNT, get_period},
        {"source_id", UNIT_ID, get_source_id},
        {"share", UNIT_SHARE, get_share},
        {0},
    };
    struct rows *rows = g_new(struct rows, 1);
    *rows = (struct rows){source_rows_of(profile, selection, which), .text = g_string_new(NULL),
                          g_string_new(NULL), wpa_cells_new(profile)};
    Table *table = table_new_computed(columns, rows->events.count, rows, rows_free);
    table->has_row = has_row;
    table->only_adds = only_adds;
    return table;
}
