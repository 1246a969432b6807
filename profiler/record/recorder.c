#include "profiler/record/recorder.h"

#include "profiler/record/preamble.h"
#include "profiler/record/samples.h"

#define MS UINT64_C(1000000)
#define FLUSH_INTERVAL (1000 * MS)
#define NAMER_STALL_LIMIT (60000 * MS)
#define KERNEL_NAMES_AFTER (50 * MS)
#define SWITCH_WINDOW (250 * MS)

enum {
    /* A switch record costs the command 1.2 us, so this rate slows it by 2.4 %. */
    MAX_SWITCHES_PER_SECOND = 20000,
    /* Command lines and new files must be read before they vanish, and the rings do not call. */
    BUSY_PATIENCE_MS = 2,
    IDLE_PATIENCE_MS = 20,
};

struct recorder {
    PmuSampler *sampler;
    EtlWriter *writer;
    Modules *modules;
    Tasks *tasks;
    Namer *namer;
    Samples *samples;
    struct etl_collection timer;
    struct recorder_progress progress;
    uint64_t start_time, end_time, flush_time, last_exec_time;
    bool kernel_names_due;

    uint64_t switches, switch_window_start;
    uint64_t *throttled_since;     /* by CPU */
    struct meta_throttle throttle; /* not yet written */
};

Recorder *recorder_new(const struct recorder_options *options, PmuSampler *sampler, int fd,
                       int epoll_fd, GError **error)
{
    const struct pmu_sampler_facts *facts = pmu_sampler_facts(sampler);
    uint64_t now = pmu_now();
    EtlWriter *writer = preamble_write(options, facts, fd, now, error);
    if (!writer)
        return NULL;

    Recorder *recorder = g_new0(Recorder, 1);
    recorder->sampler = sampler;
    recorder->writer = writer;
    recorder->modules = modules_new(writer);
    recorder->tasks = tasks_new(writer, recorder->modules, options->uid);
    recorder->namer = namer_new(writer, epoll_fd, NAMER_STALL_LIMIT);
    recorder->samples =
        samples_new(writer, recorder->modules, recorder->namer, facts->kernel_sampled);
    recorder->timer = (struct etl_collection){
        ETL_SOURCE_TIMER, (uint32_t)(options->sampling->timer_period_ns / 100), "Timer"};
    recorder->start_time = recorder->flush_time = recorder->switch_window_start = now;
    recorder->last_exec_time = now;
    recorder->kernel_names_due = facts->kernel_sampled;
    recorder->throttled_since = g_new0(uint64_t, facts->cpu_limit);

    etl_write_collection(writer, ETL_HOOK_COLLECTION_START, 0, &recorder->timer);
    etl_write_rundown_complete(writer);
    tasks_expect_command(recorder->tasks, (uint32_t)options->sampling->pid, options->command_line);
    pmu_sampler_watch(sampler, epoll_fd);
    if (!etl_writer_flush(writer, error))
        g_clear_pointer(&recorder, recorder_free);
    return recorder;
}

void recorder_free(Recorder *recorder)
{
    samples_free(recorder->samples);
    namer_free(recorder->namer);
    tasks_free(recorder->tasks);
    modules_free(recorder->modules);
    etl_writer_free(recorder->writer);
    g_free(recorder->throttled_since);
    g_free(recorder);
}

static void handle_sample(Recorder *recorder, const struct pmu_record *record)
{
    struct thread *thread = tasks_thread_of(recorder->tasks, record);
    recorder->progress.samples++;
    recorder->progress.broken_stacks +=
        samples_write(recorder->samples, thread, record) != STACK_WHOLE;
}

static void handle_loss(Recorder *recorder, const struct pmu_record *record)
{
    const struct pmu_lost *lost = &record->lost;
    if (lost->timer_samples)
        recorder->progress.lost_samples += lost->count;
    else
        recorder->progress.lost_records += lost->count;
    etl_writer_count_lost(recorder->writer, record->cpu, lost->count);
    meta_write(recorder->writer, record->time,
               &(struct meta){META_LOSS, .loss = {lost->timer_samples, lost->count,
                                                  record->time - lost->since}});
}

static void handle_throttle(Recorder *recorder, const struct pmu_record *record)
{
    uint64_t *since = &recorder->throttled_since[record->cpu];
    if (*since && record->kind == PMU_UNTHROTTLE)
        recorder->throttle.duration += record->time - MIN(*since, record->time);
    *since = record->kind == PMU_THROTTLE ? record->time : 0;
    recorder->throttle.count += record->kind == PMU_THROTTLE;
    recorder->progress.throttles += record->kind == PMU_THROTTLE;
}

static void handle(void *context, const struct pmu_record *record)
{
    Recorder *recorder = context;
    if (record->kind == PMU_SAMPLE)
        handle_sample(recorder, record);
    else if (record->kind == PMU_LOST)
        handle_loss(recorder, record);
    else if (record->kind == PMU_THROTTLE || record->kind == PMU_UNTHROTTLE)
        handle_throttle(recorder, record);
    else
        tasks_apply(recorder->tasks, record);

    recorder->switches += record->kind == PMU_SWITCH_OUT;
    if (record->kind == PMU_FORK || record->kind == PMU_EXEC)
        recorder->last_exec_time = record->time;
}

static void limit_switch_records(Recorder *recorder, uint64_t now)
{
    if (!recorder->switch_window_start || now - recorder->switch_window_start < SWITCH_WINDOW)
        return;
    uint64_t rate = recorder->switches * 1000 * MS / (now - recorder->switch_window_start);
    recorder->switches = 0;
    recorder->switch_window_start = now;
    if (rate <= MAX_SWITCHES_PER_SECOND)
        return;

    pmu_sampler_stop_switches(recorder->sampler);
    tasks_stop_timing(recorder->tasks, now);
    meta_write(recorder->writer, now,
               &(struct meta){META_SWITCHES_OFF, .switches_off = {(uint32_t)rate}});
    recorder->switch_window_start = 0;
}

/* What a reader needs to account for the time up to here, should the recording end abruptly. */
static void write_totals(Recorder *recorder, uint64_t now, uint64_t cpu_time)
{
    if (recorder->throttle.count || recorder->throttle.duration)
        meta_write(recorder->writer, now,
                   &(struct meta){META_THROTTLE, .throttle = recorder->throttle});
    recorder->throttle = (struct meta_throttle){0};
    tasks_write_cpu_times(recorder->tasks, now);
    meta_write(recorder->writer, now, &(struct meta){META_CPU_TIME, .cpu_time = {cpu_time}});
}

static uint64_t follow_command(Recorder *recorder, bool flush_due)
{
    uint64_t cpu_time = flush_due ? pmu_sampler_cpu_time(recorder->sampler) : 0;
    uint64_t now = pmu_sampler_drain(recorder->sampler, handle, recorder);
    tasks_caught_up(recorder->tasks, now);
    limit_switch_records(recorder, now);
    if (flush_due) {
        /* The totals must not reach the disk ahead of the samples that they count. */
        etl_writer_flush(recorder->writer, NULL);
        write_totals(recorder, now, cpu_time);
    }

    if (recorder->kernel_names_due && now - recorder->start_time > KERNEL_NAMES_AFTER) {
        namer_prepare(recorder->namer, modules_get(recorder->modules, KERNEL_MODULE_ID));
        recorder->kernel_names_due = false;
    }
    return now;
}

bool recorder_work(Recorder *recorder, GError **error)
{
    uint64_t now = pmu_now();
    bool flush_due = now - recorder->flush_time >= FLUSH_INTERVAL;
    if (!recorder->end_time)
        now = follow_command(recorder, flush_due);
    namer_pump(recorder->namer, now);

    if (!flush_due)
        return true;
    recorder->flush_time = now;
    return etl_writer_flush(recorder->writer, error);
}

int recorder_patience_ms(const Recorder *recorder)
{
    return pmu_now() - recorder->last_exec_time < IDLE_PATIENCE_MS * MS ? BUSY_PATIENCE_MS
                                                                        : IDLE_PATIENCE_MS;
}

void recorder_stop(Recorder *recorder, const struct command_exit *exit)
{
    uint64_t now = recorder->end_time = pmu_sampler_finish(recorder->sampler, handle, recorder);
    write_totals(recorder, now, pmu_sampler_cpu_time(recorder->sampler));
    meta_write(recorder->writer, now,
               &(struct meta){META_USAGE, .usage = {exit->user_ns, exit->system_ns}});
    tasks_finish(recorder->tasks, now, exit->status);
    etl_write_collection(recorder->writer, ETL_HOOK_COLLECTION_END, now, &recorder->timer);
    namer_hurry(recorder->namer);
    namer_pump(recorder->namer, now);
}

bool recorder_finish(Recorder *recorder, GError **error)
{
    namer_give_up(recorder->namer, "the recording was interrupted before it had been named");

    /* In the last buffer of all, so that a file cut anywhere lacks it. */
    if (!etl_writer_flush_all(recorder->writer, error))
        return false;
    meta_write(recorder->writer, 0, &(struct meta){.kind = META_FINISHED});
    return etl_writer_flush_all(recorder->writer, error);
}

struct recorder_progress recorder_progress(Recorder *recorder)
{
    struct recorder_progress progress = recorder->progress;
    const struct module *naming = namer_busy_with(recorder->namer);
    progress.elapsed_ns =
        (recorder->end_time ? recorder->end_time : pmu_now()) - recorder->start_time;
    progress.cpu_time_ns = pmu_sampler_cpu_time(recorder->sampler);
    progress.bytes = etl_writer_size(recorder->writer);
    progress.naming = naming ? naming->path : NULL;
    return progress;
}
