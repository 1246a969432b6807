/* The switches table: a row for each stint. */
#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/tables/tables.h"
#include "profiler/analysis/tables/wpa_cells.h"

enum text {
    OWN,
    WAKER,
    WPA_OWN,
    WPA_WAKER,
    TEXT_COUNT,
};

struct rows {
    const Profile *profile;
    struct span span;
    double cpu_time;           /* within it */
    const struct stint *stint; /* at hand */
    GString *texts[TEXT_COUNT];
    WpaCells *wpa;
};

static bool has_row(void *source, size_t row)
{
    struct rows *rows = source;
    rows->stint = profile_stint(rows->profile, row);
    return rows->stint->left_again >= rows->span.from && rows->stint->left < rows->span.until &&
           (rows->stint->switched_in || rows->stint->left_again > rows->stint->left) &&
           !profile_process_of(rows->profile, rows->stint->thread)->is_redacted;
}

static const Profile *profile_in(const struct rows *rows)
{
    return rows->profile;
}

static const struct stint *stint_in(const struct rows *rows)
{
    return rows->stint;
}

static const struct wake *wake_in(const struct rows *rows)
{
    return profile_wake(rows->profile, rows->stint->wake);
}

static uint32_t waker_in(const struct rows *rows)
{
    return wake_in(rows)->thread;
}

static uint32_t own_stack(const struct rows *rows)
{
    return rows->stint->evidence ? rows->stint->stack : 0;
}

static struct span run_of(const struct stint *stint)
{
    return (struct span){stint_runnable(stint).until, stint->left_again};
}

static struct value clipped(const struct rows *rows, struct span span)
{
    return seconds_value(span_overlap(rows->span, span.from, span.until));
}

static struct value folded(const struct rows *rows, uint32_t stack, enum text text)
{
    frame_walk_append_folded(g_string_truncate(rows->texts[text], 0), rows->profile, stack);
    return text_value(rows->texts[text]->str);
}

static struct value tid_value(const struct rows *rows, uint32_t thread)
{
    return thread ? integer_value(profile_thread(rows->profile, thread)->tid) : NULL_VALUE;
}

static struct value label_of(const struct rows *rows, uint32_t thread)
{
    return thread ? wpa_cells_process(rows->wpa, thread,
                                      profile_process_of(rows->profile, thread)->name)
                  : NULL_VALUE;
}

static const char *reason_name(uint8_t reason)
{
    static const char *const names[] = {
        [0] = "Executive",        [2] = "PageIn",        [4] = "DelayExecution",
        [5] = "Suspended",        [6] = "UserRequest",   [13] = "WrUserRequest",
        [15] = "WrQueue",         [30] = "WrQuantumEnd", [32] = "WrPreempted",
        [33] = "WrYieldExecution"};
    return reason < G_N_ELEMENTS(names) && names[reason] ? names[reason] : "Other";
}

static struct value get_time(const void *rows, size_t row)
{
    return stint_in(rows)->switched_in ? seconds_value(stint_in(rows)->entered) : NULL_VALUE;
}

static struct value get_cpu(const void *rows, size_t row)
{
    return !profile_in(rows)->tells.no_cpus &&
                   (stint_in(rows)->left_again > stint_in(rows)->entered ||
                    stint_in(rows)->switched_in)
               ? integer_value(stint_in(rows)->cpu)
               : NULL_VALUE;
}

static struct value get_process(const void *rows, size_t row)
{
    return text_value(stint_in(rows)->process_name);
}

static struct value get_pid(const void *rows, size_t row)
{
    return pid_value(profile_in(rows), stint_in(rows)->thread);
}

static struct value get_tid(const void *rows, size_t row)
{
    return integer_value(profile_thread(profile_in(rows), stint_in(rows)->thread)->tid);
}

static struct value get_thread(const void *rows, size_t row)
{
    return text_value(profile_thread(profile_in(rows), stint_in(rows)->thread)->name);
}

static struct value get_left_s(const void *rows, size_t row)
{
    return seconds_value(stint_in(rows)->left);
}

static struct value get_ready_s(const void *rows, size_t row)
{
    return seconds_value(stint_in(rows)->ready);
}

static struct value get_end_s(const void *rows, size_t row)
{
    return seconds_value(stint_in(rows)->left_again);
}

static struct value get_wait_time_s(const void *rows, size_t row)
{
    return clipped(rows, stint_blocked(stint_in(rows)));
}

static struct value get_inactive_time_s(const void *rows, size_t row)
{
    return clipped(rows, stint_runnable(stint_in(rows)));
}

static struct value get_cpu_time_s(const void *rows, size_t row)
{
    return clipped(rows, run_of(stint_in(rows)));
}

static struct value get_state(const void *rows, size_t row)
{
    return text_value(stint_in(rows)->state == ETL_THREAD_WAITING ? "Waiting" : "Ready");
}

static struct value get_kind(const void *rows, size_t row)
{
    return stint_in(rows)->state == ETL_THREAD_WAITING
               ? text_value(waiting_kind_name(stint_in(rows)->kind))
               : NULL_VALUE;
}

static struct value get_address(const void *rows, size_t row)
{
    return integer_unless_zero((int64_t)stint_in(rows)->address);
}

static struct value get_variable(const void *rows, size_t row)
{
    return text_value(profile_variable_name(profile_in(rows), stint_in(rows)->variable));
}

static struct value get_stack(const void *rows, size_t row)
{
    return folded(rows, own_stack(rows), OWN);
}

static struct value get_stack_from(const void *rows, size_t row)
{
    static const char *const names[] = {NULL, "kernel", "sampled", "estimated"};
    return text_value(names[stint_in(rows)->evidence]);
}

static struct value get_waker_process(const void *rows, size_t row)
{
    return waker_in(rows) ? text_value(profile_process_of(profile_in(rows), waker_in(rows))->name)
                          : NULL_VALUE;
}

static struct value get_waker_pid(const void *rows, size_t row)
{
    return pid_value(profile_in(rows), waker_in(rows));
}

static struct value get_waker_tid(const void *rows, size_t row)
{
    return tid_value(rows, waker_in(rows));
}

static struct value get_waker_stack(const void *rows, size_t row)
{
    return folded(rows, wake_in(rows)->stack, WAKER);
}

static struct value get_old_tid(const void *rows, size_t row)
{
    return tid_value(rows, stint_in(rows)->old_thread);
}

static struct value get_count(const void *rows, size_t row)
{
    return integer_value(stint_in(rows)->switched_in &&
                         span_holds(((const struct rows *)rows)->span, stint_in(rows)->entered));
}

static struct value get_idle(const void *rows, size_t row)
{
    return integer_value(stint_in(rows)->is_idle);
}

static struct value get_stack_id(const void *rows, size_t row)
{
    return integer_unless_zero(own_stack(rows));
}

static struct value get_waker_stack_id(const void *rows, size_t row)
{
    return integer_unless_zero(wake_in(rows)->stack);
}

static struct value get_wpa_process(const void *rows, size_t row)
{
    return wpa_cells_process(((const struct rows *)rows)->wpa, stint_in(rows)->thread,
                             stint_in(rows)->process_name);
}

static struct value get_wpa_waker(const void *rows, size_t row)
{
    return label_of(rows, waker_in(rows));
}

static struct value get_wpa_old(const void *rows, size_t row)
{
    return label_of(rows, stint_in(rows)->old_thread);
}

static struct value get_wpa_stack(const void *rows, size_t row)
{
    return wpa_cells_stack(profile_in(rows), own_stack(rows),
                           ((const struct rows *)rows)->texts[WPA_OWN]);
}

static struct value get_wpa_waker_stack(const void *rows, size_t row)
{
    return wpa_cells_stack(profile_in(rows), wake_in(rows)->stack,
                           ((const struct rows *)rows)->texts[WPA_WAKER]);
}

static struct value get_start_module(const void *rows, size_t row)
{
    return wpa_cells_start(((const struct rows *)rows)->wpa, stint_in(rows)->thread, true);
}

static struct value get_start_function(const void *rows, size_t row)
{
    return wpa_cells_start(((const struct rows *)rows)->wpa, stint_in(rows)->thread, false);
}

static struct value get_off_cpu_s(const void *rows, size_t row)
{
    return seconds_value(
        span_length((struct span){stint_in(rows)->left, run_of(stint_in(rows)).from}));
}

static struct value get_blocked_s(const void *rows, size_t row)
{
    return seconds_value(span_length(stint_blocked(stint_in(rows))));
}

static struct value get_runnable_s(const void *rows, size_t row)
{
    return seconds_value(span_length(stint_runnable(stint_in(rows))));
}

static struct value get_run_s(const void *rows, size_t row)
{
    return seconds_value(span_length(run_of(stint_in(rows))));
}

static struct value get_wait_count(const void *rows, size_t row)
{
    return stint_in(rows)->is_idle ? integer_value(0) : get_count(rows, row);
}

static struct value get_reason(const void *rows, size_t row)
{
    return profile_in(rows)->tells.system == SYSTEM_LINUX
               ? get_kind(rows, row)
               : text_value(reason_name(stint_in(rows)->reason));
}

static struct value get_priority(const void *rows, size_t row)
{
    return profile_in(rows)->tells.system == SYSTEM_LINUX ? NULL_VALUE
                                                          : integer_value(stint_in(rows)->priority);
}

static struct value get_woken_in_interrupt(const void *rows, size_t row)
{
    return stint_in(rows)->wake ? integer_value(wake_in(rows)->in_interrupt) : NULL_VALUE;
}

static struct value get_share(const void *rows, size_t row)
{
    return share_value(get_cpu_time_s(rows, row).real, ((const struct rows *)rows)->cpu_time);
}

static void rows_free(void *data)
{
    struct rows *rows = data;
    for (size_t i = 0; i < TEXT_COUNT; i++)
        g_string_free(rows->texts[i], true);
    wpa_cells_free(rows->wpa);
    g_free(rows);
}

Table *table_of_switches(const Profile *profile, const struct selection *selection)
{
    static const struct column columns[] = {
        {"time", UNIT_MOMENT, get_time,
         "of the switch-in; null if it came before the trace or never"},
        {"cpu", UNIT_ID, get_cpu, "on which it then ran"},
        {"process", UNIT_TEXT, get_process, "the process's name at that time"},
        {"pid", UNIT_ID, get_pid, "its id"},
        {"tid", UNIT_ID, get_tid, "the thread's id"},
        {"thread", UNIT_TEXT, get_thread, "its last name"},
        {"left_s", UNIT_MOMENT, get_left_s,
         "when it had left the CPU, or else started or was first recorded"},
        {"ready_s", UNIT_MOMENT, get_ready_s, "when it became runnable, as far as is known"},
        {"end_s", UNIT_MOMENT, get_end_s, "when it left the CPU again"},
        {"wait_time_s", UNIT_SECONDS, get_wait_time_s, "blocked before the switch-in"},
        {"inactive_time_s", UNIT_SECONDS, get_inactive_time_s, "runnable before it"},
        {"cpu_time_s", UNIT_SECONDS, get_cpu_time_s, "running after it, the switch included"},
        {"state", UNIT_TEXT, get_state,
         "in which it had left: Waiting, or Ready if it was preempted or new"},
        {"kind", UNIT_TEXT, get_kind, "of the wait: lock, condition, sleep, disk and so on"},
        {"address", UNIT_ADDRESS, get_address, "of the futex"},
        {"variable", UNIT_TEXT, get_variable, "its name, if it is a global"},
        {"stack", UNIT_TEXT, get_stack, "where it had left the CPU", .is_transient = true},
        {"stack_from", UNIT_TEXT, get_stack_from,
         "kernel, sampled (from /proc) or estimated (from a like wait)"},
        {"waker_process", UNIT_TEXT, get_waker_process, "the process that woke it"},
        {"waker_pid", UNIT_ID, get_waker_pid, "its id"},
        {"waker_tid", UNIT_ID, get_waker_tid, "the thread that woke it"},
        {"waker_stack", UNIT_TEXT, get_waker_stack, "that thread's stack", .is_transient = true},
        {"old_tid", UNIT_ID, get_old_tid, "on Windows, the thread that it replaced"},
        {"count", UNIT_COUNT, get_count, "1 for a switch-in within the range"},
        {"idle", UNIT_FLAG, get_idle, "whether it is Windows' idle thread"},
        {"stack_id", UNIT_ID, get_stack_id},
        {"waker_stack_id", UNIT_ID, get_waker_stack_id},
        {"wpa_process", UNIT_TEXT, get_wpa_process, .is_transient = true},
        {"wpa_waker", UNIT_TEXT, get_wpa_waker, .is_transient = true},
        {"wpa_old", UNIT_TEXT, get_wpa_old, .is_transient = true},
        {"wpa_stack", UNIT_TEXT, get_wpa_stack, .is_transient = true},
        {"wpa_waker_stack", UNIT_TEXT, get_wpa_waker_stack, .is_transient = true},
        {"start_module", UNIT_TEXT, get_start_module},
        {"start_function", UNIT_TEXT, get_start_function},
        {"off_cpu_s", UNIT_SECONDS, get_off_cpu_s},
        {"blocked_s", UNIT_SECONDS, get_blocked_s},
        {"runnable_s", UNIT_SECONDS, get_runnable_s},
        {"run_s", UNIT_SECONDS, get_run_s},
        {"wait_count", UNIT_COUNT, get_wait_count},
        {"reason", UNIT_TEXT, get_reason},
        {"priority", UNIT_ID, get_priority},
        {"woken_in_interrupt", UNIT_FLAG, get_woken_in_interrupt},
        {"share", UNIT_SHARE, get_share},
        {0},
    };
    struct rows *rows = g_new(struct rows, 1);
    *rows = (struct rows){profile, selection_span(selection), .wpa = wpa_cells_new(profile)};
    for (size_t i = 0; i < TEXT_COUNT; i++)
        rows->texts[i] = g_string_new(NULL);
    for (guint i = 0; i < profile->waiting.stints->len; i++)
        rows->cpu_time += clipped(rows, run_of(profile_stint(profile, i))).real;
    Table *table = table_new_computed(columns, profile->waiting.stints->len, rows, rows_free);
    table->has_row = has_row;
    return table;
}
