/* The tables of processes and of threads. Both leave out entry 0, which stands for "unknown". */
#include "profiler/analysis/tables.h"
#include "profiler/trace/kernel_records.h"

Table *processes_table(const Profile *profile)
{
    static const struct column columns[] = {
        {"process", UNIT_TEXT},
        {"pid", UNIT_ID},
        {"parent_pid", UNIT_ID},
        {"executable", UNIT_TEXT},
        {"command_line", UNIT_TEXT},
        {"start_s", UNIT_SECONDS},
        {"end_s", UNIT_SECONDS},
        {"exit_status", UNIT_ID},
        {"cpu_time_s", UNIT_SECONDS},
        {"samples", UNIT_COUNT},
        {0},
    };
    Table *table = table_new_stored(columns);

    for (guint i = 1; i < profile->processes->len; i++) {
        const struct profile_process *process = profile_process(profile, i);
        const struct value cells[] = {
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
        {"thread", UNIT_TEXT},
        {"tid", UNIT_ID},
        {"process", UNIT_TEXT},
        {"pid", UNIT_ID},
        {"start_s", UNIT_SECONDS},
        {"end_s", UNIT_SECONDS},
        {"cpu_time_s", UNIT_SECONDS},
        {"samples", UNIT_COUNT},
        {0},
    };
    Table *table = table_new_stored(columns);

    for (guint i = 1; i < profile->threads->len; i++) {
        const struct profile_thread *thread = profile_thread(profile, i);
        const struct profile_process *process = profile_process(profile, thread->process);
        const struct value cells[] = {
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
