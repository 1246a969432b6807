/* The tables of processes and of threads. Both leave out entry 0, which stands for "unknown". */
#include "base/readable.h"
#include "profiler/analysis/tables/source_rows.h"

#include <math.h>

#include "profiler/analysis/tables/tables.h"

struct times {
    uint64_t cpu, wait, inactive; /* `cpu` is NO_TIME if unknown */
    uint64_t samples;
    double weight; /* of the selected source */
};

/* Within a range, CPU time is that of the samples and gaps. */
static void sum_range(const Profile *profile, struct selection selection, struct times *times)
{
    selection.source = TIMER_SOURCE;
    struct source_rows events =
        source_rows_of(profile, &selection, (struct sample_rows){.gaps = true});
    struct source_row event;
    for (size_t row = 0; row < events.count; row++) {
        if (source_rows_get(&events, row, &event) && times[event.thread].cpu != NO_TIME) {
            times[event.thread].cpu += (uint64_t)llround(event.weight * 1e9);
            times[event.thread].samples += event.count;
        }
    }
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        times[stint->thread].wait +=
            stint->is_idle ? 0
                           : span_overlap(selection.range, stint->left, stint_blocked(stint).until);
        times[stint->thread].inactive +=
            stint->is_idle ? 0
                           : span_overlap(selection.range, stint_runnable(stint).from,
                                          stint_runnable(stint).until);
    }
    for (guint i = 0; i < profile->account.thefts->len; i++) {
        const struct gap *theft = profile_theft(profile, i);
        double part = share_of(span_overlap(selection.range, theft->from, theft->until),
                               theft->until - theft->from);
        times[theft->thread].inactive += (uint64_t)llround((double)theft->time * part);
    }
}

static void sum_weights(const Profile *profile, const struct selection *selection,
                        struct times *times)
{
    struct source_rows events =
        source_rows_of(profile, selection, (struct sample_rows){.gaps = true});
    struct source_row event;
    for (size_t row = 0; row < events.count; row++)
        if (source_rows_get(&events, row, &event))
            times[event.thread].weight += event.weight;
}

/* The timer's is the exact CPU time. */
static struct value weight_value(const struct selection *selection, const struct times *times)
{
    return selection->source == TIMER_SOURCE ? seconds_value(times->cpu)
                                             : real_value(times->weight);
}

static bool lives_in(const Profile *profile, const struct selection *selection, uint64_t start,
                     uint64_t end)
{
    struct span life = profile_life(profile, start, end);
    return !selection->range.until ||
           (life.until >= selection->range.from && life.from < selection->range.until);
}

static struct times *times_by_thread(const Profile *profile, const struct selection *selection)
{
    struct times *times = g_new0(struct times, profile->tasks.threads->len);
    for (guint i = 0; i < profile->tasks.threads->len; i++) {
        const struct profile_thread *thread = profile_thread(profile, i);
        if (selection->range.until)
            times[i].cpu = thread->cpu_time == NO_TIME ? NO_TIME : 0;
        else
            times[i] = (struct times){thread->cpu_time, thread->wait_time, thread->inactive_time,
                                      thread->samples};
    }
    if (selection->range.until)
        sum_range(profile, *selection, times);
    if (selection->source != TIMER_SOURCE)
        sum_weights(profile, selection, times);
    return times;
}

static struct times *times_by_process(const Profile *profile, const struct selection *selection)
{
    g_autofree struct times *threads = times_by_thread(profile, selection);
    struct times *times = g_new0(struct times, profile->tasks.processes->len);
    for (guint i = 0; i < profile->tasks.processes->len; i++)
        times[i].cpu = profile_process(profile, i)->cpu_time == NO_TIME ? NO_TIME : 0;
    for (guint i = 0; i < profile->tasks.threads->len; i++) {
        struct times *sum = &times[profile_thread(profile, i)->process];
        sum->cpu += threads[i].cpu == NO_TIME ? 0 : threads[i].cpu;
        sum->wait += threads[i].wait;
        sum->inactive += threads[i].inactive;
        sum->samples += threads[i].samples;
        sum->weight += threads[i].weight;
    }
    return times;
}

static struct value off_cpu_value(const Profile *profile, uint64_t time)
{
    return profile->tells.waits ? seconds_value(time) : NULL_VALUE;
}

Table *table_of_processes(const Profile *profile, const struct selection *selection)
{
    static const struct column columns[] = {
        {"process", UNIT_TEXT, .meaning = "its name after its last exec"},
        {"pid", UNIT_ID, .meaning = "its id"},
        {"parent_pid", UNIT_ID, .meaning = "its parent's id"},
        {"executable", UNIT_TEXT, .meaning = "the path of its program"},
        {"command_line", UNIT_TEXT, .meaning = "null if it was gone before that was read"},
        {"start_s", UNIT_MOMENT, .meaning = "null if it was there before the trace"},
        {"end_s", UNIT_MOMENT, .meaning = "null if it outlived the trace"},
        {"duration_s", UNIT_SECONDS,
         .meaning = "how much of its life the trace or the range covers"},
        {"exit_status", UNIT_ID, .meaning = "on Linux, known only for the recorded command"},
        {"cpu_time_s", UNIT_SECONDS, .meaning = "of all its threads"},
        {"wait_time_s", UNIT_SECONDS, .meaning = "that its threads were blocked"},
        {"inactive_time_s", UNIT_SECONDS, .meaning = "that they were runnable but not running"},
        {"samples", UNIT_COUNT, .meaning = "of the timer"},
        {"weight", UNIT_SECONDS},
        {"count", UNIT_COUNT, .meaning = "1"},
        {"index", UNIT_ID},
        {"ranked_name", UNIT_TEXT},
        {"wpa_process", UNIT_TEXT, .is_transient = true},
        {"first_s", UNIT_MOMENT},
        {"last_s", UNIT_MOMENT},
        {0},
    };
    Table *table = table_new_stored(columns);
    g_autofree struct times *times = times_by_process(profile, selection);
    for (guint i = 1; i < profile->tasks.processes->len; i++) {
        const struct profile_process *process = profile_process(profile, i);
        struct span life = profile_life(profile, process->start, process->end);
        const struct value cells[] = {
            text_value(process->name),
            integer_value(process->pid),
            integer_unless_zero(process->parent_pid),
            text_value(process->executable),
            text_value(process->command_line),
            seconds_value(process->start),
            seconds_value(process->end),
            seconds_value(span_overlap(selection_span(selection), life.from, life.until)),
            process->exit_status == ETL_NO_EXIT_STATUS ? NULL_VALUE
                                                       : integer_value(process->exit_status),
            seconds_value(times[i].cpu),
            off_cpu_value(profile, times[i].wait),
            off_cpu_value(profile, times[i].inactive),
            integer_value((int64_t)times[i].samples),
            weight_value(selection, &times[i]),
            integer_value(1),
            integer_value(i),
            text_value(ranked_name(profile, i)),
            table_take_text(table, g_strdup_printf("%s (%u)", process->name, process->pid)),
            seconds_value(life.from),
            seconds_value(life.until),
        };
        if (!process->is_redacted && lives_in(profile, selection, process->start, process->end))
            table_add_row(table, cells);
    }
    return table;
}

Table *table_of_threads(const Profile *profile, const struct selection *selection)
{
    static const struct column columns[] = {
        {"thread", UNIT_TEXT, .meaning = "its last name"},
        {"tid", UNIT_ID, .meaning = "its id"},
        {"process", UNIT_TEXT, .meaning = "its process's name"},
        {"pid", UNIT_ID, .meaning = "its process's id"},
        {"start_s", UNIT_MOMENT, .meaning = "null if it was there before the trace"},
        {"end_s", UNIT_MOMENT, .meaning = "null if it outlived the trace"},
        {"cpu_time_s", UNIT_SECONDS, .meaning = "that it ran"},
        {"wait_time_s", UNIT_SECONDS, .meaning = "that it was blocked"},
        {"inactive_time_s", UNIT_SECONDS, .meaning = "that it was runnable but not running"},
        {"samples", UNIT_COUNT, .meaning = "of the timer"},
        {"weight", UNIT_SECONDS},
        {"count", UNIT_COUNT, .meaning = "1"},
        {"ranked_name", UNIT_TEXT},
        {"ranked_thread", UNIT_TEXT},
        {0},
    };
    Table *table = table_new_stored(columns);
    g_autofree struct times *times = times_by_thread(profile, selection);
    for (guint i = 1; i < profile->tasks.threads->len; i++) {
        const struct profile_thread *thread = profile_thread(profile, i);
        const struct value cells[] = {
            text_value(thread->name),
            integer_value(thread->tid),
            text_value(profile_process_of(profile, i)->name),
            pid_value(profile, i),
            seconds_value(thread->start),
            seconds_value(thread->end),
            seconds_value(times[i].cpu),
            off_cpu_value(profile, times[i].wait),
            off_cpu_value(profile, times[i].inactive),
            integer_value((int64_t)times[i].samples),
            weight_value(selection, &times[i]),
            integer_value(1),
            text_value(ranked_name(profile, thread->process)),
            text_value(thread->tid ? thread->name : NULL),
        };
        if (!profile_process_of(profile, i)->is_redacted &&
            lives_in(profile, selection, thread->start, thread->end))
            table_add_row(table, cells);
    }
    return table;
}
