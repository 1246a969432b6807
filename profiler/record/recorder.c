#include "profiler/record/recorder.h"

#include "profiler/record/samples.h"
#include "profiler/record/throttles.h"

#define MS UINT64_C(1000000)
#define FLUSH_INTERVAL (1000 * MS)
#define KERNEL_NAMES_AFTER (50 * MS)
#define GENERATED_REVIEW_INTERVAL (500 * MS)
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
    CounterLog *counters;
    Throttles *throttles;
    const PmuPlan *plan;
    struct recorder_progress progress;
    uint64_t start_time, end_time, flush_time, last_exec_time, review_time;
    bool kernel_names_due;

    uint64_t switches, switch_window_start;
};

static uint64_t read_cpu_time(const Recorder *recorder)
{
    return pmu_tally_cpu_time(pmu_sampler_tally(recorder->sampler));
}

static void write_collections(Recorder *recorder, enum etl_hook hook, uint64_t time)
{
    const PmuPlan *plan = recorder->plan;
    etl_write_collection(recorder->writer, hook, time,
                         &(struct etl_collection){
                             ETL_SOURCE_TIMER, (uint32_t)(plan->timer_period_ns / 100), "Timer"});
    for (uint32_t i = 0; i < plan->count; i++) {
        const struct pmu_event *event = &plan->events[i].event;
        if (!plan->events[i].problem)
            etl_write_collection(recorder->writer, hook, time,
                                 &(struct etl_collection){FIRST_COUNTER_SOURCE + i,
                                                          (uint32_t)event->period, event->name});
    }
}

static void adopt_all(Recorder *recorder, const GArray *pids)
{
    for (guint i = 0; i < pids->len; i++)
        tasks_adopt(recorder->tasks, (uint32_t)g_array_index(pids, pid_t, i));
}

static void start_target(Recorder *recorder, const struct preamble *preamble)
{
    if (preamble->target.kind == PMU_TARGET_CHILD) {
        tasks_expect_command(recorder->tasks, (uint32_t)preamble->target.child,
                             preamble->command_line);
        return;
    }
    /* The slow part comes before the rings fill, and what was mapped meanwhile right after. */
    tasks_adopt_unknown(recorder->tasks);
    adopt_all(recorder, preamble->target.pids);
    pmu_sampler_start(recorder->sampler);
    recorder->start_time = pmu_now();
    adopt_all(recorder, preamble->target.pids);
}

Recorder *recorder_new(const struct recorder_options *options, PmuSampler *sampler, int fd,
                       int epoll_fd, GError **error)
{
    const struct pmu_sampler_facts *facts = pmu_sampler_facts(sampler);
    const PmuPlan *plan = options->preamble.plan;
    EtlWriter *writer = preamble_write(&options->preamble, facts, fd, error);
    if (!writer)
        return NULL;

    uint64_t now = pmu_now();
    Recorder *recorder = g_new0(Recorder, 1);
    recorder->plan = plan;
    recorder->sampler = sampler;
    recorder->writer = writer;
    recorder->modules = modules_new(writer);
    recorder->tasks = tasks_new(writer, recorder->modules, options->uid);
    recorder->namer = namer_new(writer, epoll_fd, NAMER_STALL_LIMIT_NS);
    recorder->samples =
        samples_new(writer, recorder->modules, recorder->namer, plan->kernel_permitted);
    recorder->throttles = throttles_new(facts->cpu_limit, plan->count + 1);
    recorder->start_time = recorder->flush_time = recorder->switch_window_start = now;
    recorder->last_exec_time = now;
    recorder->kernel_names_due = plan->kernel_permitted;

    write_collections(recorder, ETL_HOOK_COLLECTION_START, 0);
    etl_write_rundown_complete(writer);
    start_target(recorder, &options->preamble);
    recorder->counters = counter_log_start(writer, plan, pmu_sampler_tally(sampler));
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
    throttles_free(recorder->throttles);
    counter_log_free(recorder->counters);
    g_free(recorder);
}

static void handle_sample(Recorder *recorder, const struct pmu_record *record)
{
    struct thread *thread = tasks_thread_of(recorder->tasks, record);
    enum stack_break end = samples_write(recorder->samples, thread, record);
    recorder->progress.samples += record->source == 0;
    recorder->progress.broken_stacks += record->source == 0 && end != STACK_WHOLE;
}

static void handle_loss(Recorder *recorder, const struct pmu_record *record)
{
    const struct pmu_lost *lost = &record->lost;
    if (lost->samples)
        recorder->progress.lost_samples += lost->count;
    else
        recorder->progress.lost_records += lost->count;
    etl_writer_count_lost(recorder->writer, record->cpu, lost->count);
    meta_write(recorder->writer, record->time,
               &(struct meta){META_LOSS,
                              .loss = {lost->samples, lost->count, record->time - lost->since}});
}

static void handle(void *context, const struct pmu_record *record)
{
    Recorder *recorder = context;
    if (record->kind == PMU_SAMPLE)
        handle_sample(recorder, record);
    else if (record->kind == PMU_LOST)
        handle_loss(recorder, record);
    else if (record->kind == PMU_THROTTLE || record->kind == PMU_UNTHROTTLE)
        throttles_apply(recorder->throttles, record);
    else
        tasks_apply(recorder->tasks, record);

    recorder->progress.throttles += record->kind == PMU_THROTTLE;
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
    throttles_write(recorder->throttles, recorder->writer, now);
    tasks_write_cpu_times(recorder->tasks, now);
    meta_write(recorder->writer, now,
               &(struct meta){META_CPU_TIME,
                              .cpu_time = {cpu_time, samples_by_frame_pointer(recorder->samples)}});
}

static uint64_t follow_command(Recorder *recorder, bool flush_due)
{
    uint64_t cpu_time = flush_due ? read_cpu_time(recorder) : 0;
    uint64_t now = pmu_sampler_drain(recorder->sampler, handle, recorder);
    tasks_caught_up(recorder->tasks, now);
    limit_switch_records(recorder, now);
    counter_log_poll(recorder->counters, now, recorder->progress.samples);
    if (flush_due) {
        /* The totals must not reach the disk ahead of the samples that they count. */
        etl_writer_flush(recorder->writer, NULL);
        write_totals(recorder, now, cpu_time);
    }

    if (now - recorder->review_time > GENERATED_REVIEW_INTERVAL) {
        namer_review_generated(recorder->namer, false);
        recorder->review_time = now;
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
    write_totals(recorder, now, read_cpu_time(recorder));
    counter_log_finish(recorder->counters, now, recorder->progress.samples, exit);
    unsigned survivors =
        tasks_finish(recorder->tasks, now, exit ? exit->status : ETL_NO_EXIT_STATUS);
    recorder->progress.survivors = exit ? survivors : 0;
    write_collections(recorder, ETL_HOOK_COLLECTION_END, now);
    namer_review_generated(recorder->namer, true);
    namer_hurry(recorder->namer);
    namer_pump(recorder->namer, now);
}

bool recorder_finish(Recorder *recorder, GError **error)
{
    namer_give_up(recorder->namer, "the recording was interrupted before it had been named");
    return meta_write_finished(recorder->writer, error);
}

struct recorder_progress recorder_progress(Recorder *recorder)
{
    struct recorder_progress progress = recorder->progress;
    const struct module *naming = namer_busy_with(recorder->namer);
    progress.elapsed_ns =
        (recorder->end_time ? recorder->end_time : pmu_now()) - recorder->start_time;
    progress.cpu_time_ns = read_cpu_time(recorder);
    progress.bytes = etl_writer_size(recorder->writer);
    progress.alarm = counter_log_alarm(recorder->counters);
    progress.downloaded = namer_downloaded(recorder->namer);
    progress.naming = naming ? naming->path : NULL;
    return progress;
}
