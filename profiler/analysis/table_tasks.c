/* The tables of processes and of threads. Both leave out entry 0, which stands for "unknown". */
#include "profiler/analysis/tables.h"
#include "profiler/trace/kernel_records.h"

static void add_columns(Table *table, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_add_column(table, columns[i].name, columns[i].unit);
}

Table *processes_table(const Profile *profile)
{
    static const struct column columns[] = {
        {"process", UNIT_TEXT, NULL},       {"pid", UNIT_ID, NULL},
        {"parent_pid", UNIT_ID, NULL},      {"executable", UNIT_TEXT, NULL},
        {"command_line", UNIT_TEXT, NULL},  {"start_s", UNIT_SECONDS, NULL},
        {"end_s", UNIT_SECONDS, NULL},      {"exit_status", UNIT_ID, NULL},
        {"cpu_time_s", UNIT_SECONDS, NULL}, {"samples", UNIT_COUNT, NULL},
    };
    Table *table = table_new_stored();
    add_columns(table, columns, G_N_ELEMENTS(columns));

    for (guint i = 1; i < profile->processes->len; i++) {
        const struct profile_process *process = profile_process(profile, i);
        const struct value cells[G_N_ELEMENTS(columns)] = {
            text_value(process->name),
            integer_value(process->pid),
            process->parent_pid ? integer_value(process->parent_pid) : NULL_VALUE,
            text_value(process->executable),
            text_value(process->command_line),
            seconds_value(process->start),
            seconds_value(process->end),
            process->exit_status == ETL_NO_EXIT_STATUS ? NULL_VALUE
                                                       : integer_value(process->exit_status),
            seconds_value(process->cpu_time),
            integer_value((int64_t)process->samples),
        };
        table_add_row(table, cells);
    }
    return table;
}

Table *threads_table(const Profile *profile)
{
    static const struct column columns[] = {
        {"thread", UNIT_TEXT, NULL},        {"tid", UNIT_ID, NULL},
        {"process", UNIT_TEXT, NULL},       {"pid", UNIT_ID, NULL},
        {"start_s", UNIT_SECONDS, NULL},    {"end_s", UNIT_SECONDS, NULL},
        {"cpu_time_s", UNIT_SECONDS, NULL}, {"samples", UNIT_COUNT, NULL},
    };
    Table *table = table_new_stored();
    add_columns(table, columns, G_N_ELEMENTS(columns));

    for (guint i = 1; i < profile->threads->len; i++) {
        const struct profile_thread *thread = profile_thread(profile, i);
        const struct profile_process *process = profile_process(profile, thread->process);
        const struct value cells[G_N_ELEMENTS(columns)] = {
            text_value(thread->name),
            integer_value(thread->tid),
            text_value(process->name),
            thread->process ? integer_value(process->pid) : NULL_VALUE,
            seconds_value(thread->start),
            seconds_value(thread->end),
            seconds_value(thread->cpu_time),
            integer_value((int64_t)thread->samples),
        };
        table_add_row(table, cells);
    }
    return table;
}
