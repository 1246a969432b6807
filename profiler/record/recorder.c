#include "profiler/record/recorder.h"

#include "base/time_units.h"
#include "profiler/record/blind_spots.h"
#include "profiler/record/convert/faults.h"
#include "profiler/record/convert/throttles.h"
#include "profiler/record/convert/waits.h"
#include "profiler/system/proc.h"

#define FLUSH_INTERVAL SECOND
#define KERNEL_NAMES_AFTER (50 * MS)
#define GENERATED_REVIEW_INTERVAL (500 * MS)
#define SWITCH_WINDOW (250 * MS)
#define LONGEST_WAIT_FOR_NAMES (5000 * MS) /* of a snapshot */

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
    Stacks *stacks;
    Waits *waits; /* NULL unless they are recorded */
    struct faults faults;
    struct recorder_options options;
    CounterLog *counters;
    BlindSpots *blind_spots;
    Throttles *throttles;
    const PmuPlan *plan;
    struct recorder_progress progress;
    uint64_t start_time, end_time, flush_time, last_exec_time, review_time;
    uint64_t hidden_time;
    bool kernel_names_due;
    bool is_full, flight_is_ready;
    uint64_t flight_wanted; /* when, or 0 */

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

static void start_target(Recorder *recorder, const struct preamble *preamble, const GArray *pids)
{
    const struct delay_outcome *delay = &preamble->delay;
    bool is_command = preamble->target.kind == PMU_TARGET_CHILD;
    if (is_command)
        tasks_expect_command(recorder->tasks, (uint32_t)preamble->target.child,
                             delay->pids && !delay->was_cut ? NULL : preamble->command_line);
    if (delay->was_cut)
        pmu_tally_cancel(pmu_sampler_tally(recorder->sampler));
    if (delay->was_cut || (is_command && !delay->pids))
        return;

    /* The slow part comes before the rings fill, and what has changed meanwhile right after. */
    tasks_adopt_unknown(recorder->tasks);
    /* A thread that stays blocked would never show itself. */
    if (preamble->plan->waits && !is_command && preamble->target.kind != PMU_TARGET_PROCESSES) {
        g_autoptr(GArray) all = proc_list_processes(preamble->target.cgroup_fd);
        adopt_all(recorder, all);
    }
    adopt_all(recorder, pids);
    g_autoptr(GArray) newcomers = g_array_new(false, false, sizeof(uint32_t));
    pmu_sampler_start(recorder->sampler, newcomers);
    recorder->start_time = pmu_now();
    adopt_all(recorder, pids);
    for (guint i = 0; i < newcomers->len; i++)
        tasks_adopt_thread(recorder->tasks, g_array_index(newcomers, uint32_t, i));
}

static bool release_module(void *namer, const struct module *module)
{
    return namer_release(namer, module);
}

Recorder *recorder_new(const struct recorder_options *options, PmuSampler *sampler, int fd,
                       int epoll_fd, GError **error)
{
    const struct pmu_sampler_facts *facts = pmu_sampler_facts(sampler);
    const PmuPlan *plan = options->preamble.plan;
    struct preamble preamble = options->preamble;
    preamble.compress |= options->flight != NULL;
    EtlWriter *writer = preamble_write(&preamble, facts, fd, error);
    if (!writer)
        return NULL;

    uint64_t now = pmu_now();
    Recorder *recorder = g_new0(Recorder, 1);
    recorder->plan = plan;
    recorder->options = *options;
    recorder->sampler = sampler;
    recorder->writer = writer;
    recorder->namer = namer_new(writer, epoll_fd, NAMER_STALL_LIMIT_NS);
    recorder->modules = modules_new(writer, release_module, recorder->namer);
    recorder->tasks = tasks_new(writer, recorder->modules, options->uid);
    recorder->stacks = stacks_new(recorder->modules, recorder->namer, plan->kernel_permitted);
    recorder->throttles = throttles_new(facts->cpu_limit, plan->count + 1);
    recorder->start_time = recorder->flush_time = recorder->switch_window_start = now;
    recorder->last_exec_time = now;
    recorder->kernel_names_due = plan->kernel_permitted;

    write_collections(recorder, ETL_HOOK_COLLECTION_START, 0);
    etl_write_rundown_complete(writer);
    if (plan->faults)
        tasks_follow_files(recorder->tasks);
    const GArray *running = preamble.delay.pids ? preamble.delay.pids : facts->attached;
    start_target(recorder, &preamble, running);
    recorder->blind_spots = blind_spots_new(writer, sampler, &preamble.target, running);
    if (plan->waits) {
        recorder->waits =
            waits_new(writer, recorder->tasks, recorder->stacks, sampler, plan->kernel_permitted);
        recorder->switch_window_start = 0;
    }
    recorder->counters = counter_log_start(writer, plan, pmu_sampler_tally(sampler));
    pmu_sampler_watch(sampler, epoll_fd);
    if (!etl_writer_flush(writer, error))
        g_clear_pointer(&recorder, recorder_free);
    return recorder;
}

void recorder_free(Recorder *recorder)
{
    g_clear_pointer(&recorder->waits, waits_free);
    stacks_free(recorder->stacks);
    namer_free(recorder->namer);
    tasks_free(recorder->tasks);
    modules_free(recorder->modules);
    etl_writer_free(recorder->writer);
    throttles_free(recorder->throttles);
    counter_log_free(recorder->counters);
    blind_spots_free(recorder->blind_spots);
    g_free(recorder);
}

static void handle_sample(Recorder *recorder, const struct pmu_record *record)
{
    struct thread *thread = tasks_thread_of(recorder->tasks, record);
    struct etl_frames stack = stacks_of_sample(recorder->stacks, thread, record);
    struct etl_sample sample = {stack.frames[0], record->tid, meta_source_number(record->source)};
    etl_write_sample(recorder->writer, record->cpu, record->time, record->pid, &sample,
                     stack.frames, record->sample.has_stacks ? stack.depth : 0);
    recorder->progress.samples += record->source == 0;
    recorder->progress.broken_stacks += record->source == 0 && stack_is_broken(&stack);
}

/* A mark needs its thread and mappings, so none may be left unread when those go. */
static void write_marks(Recorder *recorder, uint64_t time, bool receive)
{
    if (recorder->options.marks && receive && marks_receive(recorder->options.marks))
        meta_write(recorder->writer, 0, &(struct meta){.kind = META_MARKS_FULL});
    if (recorder->options.marks)
        marks_write_until(recorder->options.marks, time, recorder->tasks, recorder->stacks);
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
    write_marks(recorder, record->time, record->kind == PMU_EXIT || record->kind == PMU_EXEC);
    if (recorder->waits && record->kind == PMU_EXIT)
        waits_apply(recorder->waits, record);

    if (record->kind == PMU_SAMPLE)
        handle_sample(recorder, record);
    else if (record->kind == PMU_FAULT)
        faults_write(&recorder->faults, recorder->writer, recorder->stacks,
                     tasks_thread_of(recorder->tasks, record), record);
    else if (record->kind == PMU_LOST)
        handle_loss(recorder, record);
    else if (record->kind == PMU_THROTTLE || record->kind == PMU_UNTHROTTLE)
        throttles_apply(recorder->throttles, record);
    else
        tasks_apply(recorder->tasks, record);

    if (recorder->waits && record->kind != PMU_EXIT)
        waits_apply(recorder->waits, record);
    blind_spots_apply(recorder->blind_spots, record);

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
static void write_totals(Recorder *recorder, uint64_t now, uint64_t cpu_time, bool at_the_end)
{
    if (recorder->waits)
        waits_flush(recorder->waits, now, at_the_end);
    if (recorder->plan->faults)
        faults_write_totals(&recorder->faults, recorder->writer,
                            pmu_sampler_faults(recorder->sampler));
    throttles_write(recorder->throttles, recorder->writer, now);
    tasks_write_cpu_times(recorder->tasks, now);
    recorder->hidden_time = blind_spots_write(recorder->blind_spots);
    meta_write(recorder->writer, now,
               &(struct meta){META_CPU_TIME,
                              .cpu_time = {cpu_time, stacks_by_frame_pointer(recorder->stacks)}});
}

static void turn_flight(Recorder *recorder, uint64_t now, uint64_t cpu_time, bool for_a_snapshot)
{
    write_totals(recorder, now, cpu_time, for_a_snapshot);
    counter_log_read(recorder->counters, now, recorder->progress.samples);
    counter_log_read_contention(recorder->counters);
    flight_turn(recorder->options.flight, recorder->writer, recorder->flight_wanted);
}

static void mind_size(Recorder *recorder)
{
    /* Names and closing records are still to come. */
    uint64_t most = recorder->options.most_bytes;
    uint64_t limit = most - MIN(most / 4, UINT64_C(1) << 20);
    if (!most || etl_writer_size(recorder->writer) + etl_writer_pending(recorder->writer) < limit)
        return;
    etl_writer_flush(recorder->writer, NULL);
    recorder->is_full =
        etl_writer_size(recorder->writer) + etl_writer_pending(recorder->writer) + limit / 32 >=
        limit;
}

static uint64_t follow_command(Recorder *recorder, bool flush_due)
{
    Flight *flight = recorder->options.flight;
    bool turn_due = flight && flight_is_due(flight, recorder->writer, pmu_now());
    uint64_t cpu_time = flush_due || turn_due ? read_cpu_time(recorder) : 0;
    write_marks(recorder, 0, true);
    uint64_t now = pmu_sampler_drain(recorder->sampler, handle, recorder);
    write_marks(recorder, now, false);
    tasks_caught_up(recorder->tasks, now);
    limit_switch_records(recorder, now);
    blind_spots_poll(recorder->blind_spots, now);
    counter_log_poll(recorder->counters, now, recorder->progress.samples);
    if (turn_due) {
        turn_flight(recorder, now, cpu_time, false);
    } else if (flush_due) {
        /* The totals must not reach the disk ahead of the samples that they count. */
        etl_writer_flush(recorder->writer, NULL);
        write_totals(recorder, now, cpu_time, false);
    }
    modules_retire(recorder->modules, now);
    if (recorder->waits)
        waits_caught_up(recorder->waits, now);
    mind_size(recorder);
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
    if (recorder->flight_wanted && !recorder->end_time &&
        (namer_is_idle(recorder->namer) ||
         now > recorder->flight_wanted + LONGEST_WAIT_FOR_NAMES)) {
        turn_flight(recorder, now, read_cpu_time(recorder), true);
        namer_hurry(recorder->namer, false);
        recorder->flight_wanted = 0;
        recorder->flight_is_ready = true;
    }

    if (!flush_due)
        return true;
    recorder->flush_time = now;
    return etl_writer_flush(recorder->writer, error);
}

bool recorder_is_full(const Recorder *recorder)
{
    return recorder->is_full;
}

void recorder_prepare_flight(Recorder *recorder)
{
    recorder->flight_wanted = pmu_now();
    namer_review_generated(recorder->namer, false);
    namer_hurry(recorder->namer, true);
}

bool recorder_flight_is_ready(Recorder *recorder)
{
    bool is_ready = recorder->flight_is_ready;
    recorder->flight_is_ready = false;
    return is_ready;
}

struct etl_writer_options recorder_flight_options(const Recorder *recorder)
{
    return *etl_writer_options(recorder->writer);
}

bool recorder_write_flight(Recorder *recorder, int fd, GError **error)
{
    struct etl_writer_options options = recorder_flight_options(recorder);
    options.compress = recorder->options.preamble.compress;
    g_autoptr(EtlWriter) writer = flight_write(recorder->options.flight, fd, options, error);
    return writer && meta_write_finished(writer, error);
}

int recorder_patience_ms(const Recorder *recorder)
{
    int patience = pmu_now() - recorder->last_exec_time < IDLE_PATIENCE_MS * MS ? BUSY_PATIENCE_MS
                                                                                : IDLE_PATIENCE_MS;
    patience = MIN(patience, blind_spots_patience_ms(recorder->blind_spots));
    return recorder->waits && !recorder->end_time
               ? MIN(patience, waits_patience_ms(recorder->waits))
               : patience;
}

void recorder_stop(Recorder *recorder, const struct command_exit *exit, bool is_cut_short)
{
    uint64_t now = recorder->end_time = pmu_sampler_finish(recorder->sampler, handle, recorder);
    const struct delay_outcome *delay = &recorder->options.preamble.delay;
    write_marks(recorder, now, true);
    if (exit && recorder->options.preamble.target.kind != PMU_TARGET_CHILD) {
        meta_write(recorder->writer, now, &(struct meta){META_PACER, .pacer = {exit->status}});
        exit = NULL;
    }
    recorder->progress.survivors = blind_spots_finish(recorder->blind_spots, exit);
    write_totals(recorder, now, read_cpu_time(recorder), true);
    if (recorder->is_full)
        meta_write(recorder->writer, now,
                   &(struct meta){META_SIZE_LIMIT, .size_limit = {recorder->options.most_bytes}});
    else if (is_cut_short)
        meta_write(recorder->writer, now, &(struct meta){.kind = META_CUT_SHORT});
    if (exit && delay->pids && !delay->was_cut)
        meta_write(recorder->writer, now,
                   &(struct meta){META_WHOLE_RUN,
                                  .whole_run = {exit->user_ns + exit->system_ns,
                                                pmu_tally_cpu_time_in_all(
                                                    pmu_sampler_tally(recorder->sampler))}});
    counter_log_finish(recorder->counters, now, recorder->progress.samples,
                       delay->pids ? NULL : exit);
    tasks_finish(recorder->tasks, now, exit ? exit->status : ETL_NO_EXIT_STATUS);
    write_collections(recorder, ETL_HOOK_COLLECTION_END, now);
    namer_review_generated(recorder->namer, true);
    namer_hurry(recorder->namer, true);
    namer_pump(recorder->namer, now);
}

bool recorder_skip_downloads(Recorder *recorder)
{
    return namer_skip_downloads(recorder->namer);
}

bool recorder_finish(Recorder *recorder, GError **error)
{
    namer_give_up(recorder->namer, "the recording was interrupted before it had been named");
    if (!recorder->options.flight)
        return meta_write_finished(recorder->writer, error);
    flight_turn(recorder->options.flight, recorder->writer, false);
    recorder->flight_is_ready |= recorder->flight_wanted != 0;
    return etl_writer_flush(recorder->writer, error);
}

bool recorder_has_lost_samples(const Recorder *recorder)
{
    return recorder->progress.lost_samples > 0;
}

struct recorder_progress recorder_progress(Recorder *recorder)
{
    struct recorder_progress progress = recorder->progress;
    const struct module *naming = namer_busy_with(recorder->namer);
    progress.elapsed_ns =
        (recorder->end_time ? recorder->end_time : pmu_now()) - recorder->start_time;
    progress.cpu_time_ns = read_cpu_time(recorder) + recorder->hidden_time;
    progress.bytes = etl_writer_size(recorder->writer) +
                     (recorder->options.flight ? flight_bytes(recorder->options.flight) : 0);
    progress.alarm = counter_log_alarm(recorder->counters);
    progress.downloaded = namer_downloaded(recorder->namer);
    progress.naming = naming ? naming->path : NULL;
    return progress;
}
