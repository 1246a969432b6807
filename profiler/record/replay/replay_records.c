#include "profiler/record/replay/replay_records.h"

#include "profiler/perf_data/perf_weights.h"
#include "profiler/record/replay/replay_events.h"
#include "profiler/record/replay/replay_machine.h"
#include "profiler/record/replay/replay_samples.h"

#define IDLE_TASK "swapper"
#define HELD_COMMAND "perf-exec" /* which may only be the `sleep` that sets how long to record */

struct replay_records {
    const ReplayPlan *replay;
    ReplayKernel *kernel;
    bool can_unwind, tells_execs;
    GHashTable *tids; /* that the converter has been told of */
    struct perf_weights weights;
    uint64_t *last_times; /* by CPU */

    /* Of the record at hand. */
    task_event_handler *handler;
    void *context;
    struct task_event event;
    struct replay_frames frames;
};

ReplayRecords *replay_records_new(const ReplayPlan *replay, ReplayKernel *kernel)
{
    ReplayRecords *records = g_new0(ReplayRecords, 1);
    records->replay = replay;
    records->kernel = kernel;
    records->can_unwind =
        !replay->file->is_swapped && replay_machine_is_like_ours(&replay->file->features);
    records->tids = g_hash_table_new(NULL, NULL);
    records->last_times = g_new0(uint64_t, replay->facts.cpu_limit);
    for (guint i = 0; i < replay->file->events.all->len; i++)
        records->tells_execs |= perf_events_at(&replay->file->events, i)->attr.comm_exec;
    return records;
}

void replay_records_free(ReplayRecords *records)
{
    g_hash_table_unref(records->tids);
    perf_weights_clear(&records->weights);
    g_free(records->last_times);
    g_free(records);
}

static void emit(ReplayRecords *records, enum task_event_kind kind)
{
    records->event.kind = kind;
    records->handler(records->context, &records->event);
}

static bool is_new(ReplayRecords *records, uint32_t tid)
{
    return g_hash_table_add(records->tids, GUINT_TO_POINTER(tid));
}

static void present(ReplayRecords *records, uint32_t parent_pid, const char *name)
{
    is_new(records, records->event.tid);
    records->event.present = (struct event_presence){parent_pid, name};
    emit(records, EVENT_PRESENT);
}

static void introduce(ReplayRecords *records)
{
    if (is_new(records, records->event.tid))
        present(records, 0, records->event.tid == 0 ? IDLE_TASK : NULL);
}

static void emit_sample(void *context, const struct perf_event *event, uint64_t weight)
{
    ReplayRecords *records = context;
    uint32_t source = records->replay->sources[event->index];
    if (source == REPLAY_NO_SOURCE)
        return;
    records->event.source = source;
    records->event.sample.period =
        weight == replay_plan_period(records->replay, source) ? 0 : weight;
    emit(records, EVENT_SAMPLE);
}

static void take_sample(ReplayRecords *records, const struct perf_record *record)
{
    const ReplayPlan *replay = records->replay;
    introduce(records);
    records->event.sample =
        replay_sample_translate(record, replay->survey, records->can_unwind, &records->frames);
    perf_weights_of(&records->weights, &replay->file->events, record, emit_sample, records);
    if (replay->plan->waits && records->event.sample.has_stacks &&
        replay_event_shows_waits(record->event))
        emit(records, EVENT_BLOCK);
}

static void add_build_id(const ReplayPlan *replay, const char *path, struct event_mapping *mmap)
{
    const struct perf_build_id *id = g_hash_table_lookup(replay->file->features.build_ids, path);
    if (id && !mmap->build_id_size) {
        mmap->build_id = id->bytes;
        mmap->build_id_size = id->size;
    }
}

static void take_kernel_part(ReplayRecords *records, const struct event_mapping *theirs)
{
    struct event_mapping *part = &records->event.mmap;
    g_autofree char *name = replay_kernel_part_name(theirs->path);
    bool is_proper = g_str_equal(name, KERNEL_PATH);
    replay_kernel_learn_anchor(records->kernel, theirs->path);
    *part = *theirs;
    add_build_id(records->replay,
                 is_proper && theirs->path[0] == '[' ? "[kernel.kallsyms]" : theirs->path, part);
    part->path = name;
    /* An old perf starts the kernel at 0. One that may not see the addresses also ends it there. */
    part->start = (theirs->start ? theirs->start : theirs->file_offset) | KERNEL_BASE;
    uint64_t end = theirs->start + theirs->size;
    part->size = (end ? end | KERNEL_BASE : UINT64_MAX) - part->start;
    if (end || is_proper)
        emit(records, EVENT_KERNEL_PART);
}

static void take_mapping(ReplayRecords *records, const struct perf_record *record)
{
    if (perf_record_mode(record) == PERF_RECORD_MISC_KERNEL) {
        take_kernel_part(records, &record->mmap);
    } else if (!perf_record_is_elsewhere(record) && !record->mmap.is_data) {
        introduce(records);
        records->event.mmap = record->mmap;
        /* perf reads the ids at its end, when only the last file of a path is there. */
        if (!perf_survey_was_replaced(records->replay->survey, record))
            add_build_id(records->replay, record->mmap.path, &records->event.mmap);
        emit(records, EVENT_MMAP);
    }
}

/* Before Linux 3.16, an exec cannot be told from a new name. */
static void take_name(ReplayRecords *records, const struct perf_record *record)
{
    bool is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
    if (!is_exec && !record->time && g_str_equal(record->name, HELD_COMMAND))
        return;
    if (!is_exec && (!record->time || !record->has_time || !records->tells_execs)) {
        present(records, 0, record->name);
        return;
    }
    introduce(records);
    records->event.name = record->name;
    records->event.command_line = NULL;
    emit(records, is_exec ? EVENT_EXEC : EVENT_NAME);
}

static void take_fork(ReplayRecords *records, const struct perf_record *record)
{
    if (!record->time || record->misc & PERF_RECORD_MISC_FORK_EXEC) {
        present(records, record->parent.pid, NULL);
        return;
    }
    is_new(records, record->tid);
    records->event.parent.pid = record->parent.pid;
    records->event.parent.tid = record->parent.tid;
    emit(records, EVENT_FORK);
}

static void take_switch(ReplayRecords *records, const struct perf_record *record)
{
    if (record->tid == 0 || record->tid == PERF_NO_TASK)
        return;
    introduce(records);
    records->event.preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    emit(records, record->misc & PERF_RECORD_MISC_SWITCH_OUT ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN);
}

static void take_throttle(ReplayRecords *records, const struct perf_record *record)
{
    records->event.source = records->replay->sources[record->event->index];
    if (records->event.source != REPLAY_NO_SOURCE)
        emit(records, record->type == PERF_RECORD_THROTTLE ? EVENT_THROTTLE : EVENT_UNTHROTTLE);
}

static void emit_loss(ReplayRecords *records, uint64_t count, uint64_t since)
{
    records->event.lost =
        (struct event_loss){count, MAX(since, records->replay->survey->first_time), true};
    records->event.lost.since = MIN(records->event.lost.since, records->event.time);
    if (count)
        emit(records, EVENT_LOST);
}

void replay_records_take(ReplayRecords *records, const struct perf_record *record,
                         task_event_handler *handler, void *context)
{
    records->handler = handler;
    records->context = context;
    struct task_event *event = &records->event;
    event->time = record->time;
    event->cpu = MIN(record->cpu, records->replay->facts.cpu_limit - 1);
    event->pid = record->pid;
    event->tid = record->tid;
    event->source = 0;
    uint32_t type = record->type;
    if (type == PERF_RECORD_SAMPLE && record->event)
        take_sample(records, record);
    else if (perf_record_is_mapping(record))
        take_mapping(records, record);
    else if (type == PERF_RECORD_COMM)
        take_name(records, record);
    else if (type == PERF_RECORD_FORK)
        take_fork(records, record);
    else if (type == PERF_RECORD_EXIT)
        emit(records, EVENT_EXIT);
    else if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE)
        take_switch(records, record);
    else if ((type == PERF_RECORD_THROTTLE || type == PERF_RECORD_UNTHROTTLE) && record->event)
        take_throttle(records, record);
    else if (type == PERF_RECORD_LOST)
        emit_loss(records, record->lost, records->last_times[event->cpu]);
    records->last_times[event->cpu] = record->time;
}

void replay_records_finish(ReplayRecords *records, uint64_t time, task_event_handler *handler,
                           void *context)
{
    const PerfSurvey *survey = records->replay->survey;
    records->handler = handler;
    records->context = context;
    records->event = (struct task_event){time};
    emit_loss(records,
              survey->lost_from_events - MIN(survey->lost_from_rings, survey->lost_from_events), 0);
}
