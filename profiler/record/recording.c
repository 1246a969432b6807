#include "profiler/record/recording.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/record/delay.h"
#include "profiler/record/file/flight_copy.h"
#include "profiler/record/file/trace_file.h"
#include "profiler/record/snapshot.h"
#include "profiler/record/sources.h"
#include "profiler/record/target/priority.h"
#include "profiler/record/target/signals.h"
#include "profiler/trace/etl_writer.h"

#define PROGRESS_INTERVAL_NS (250 * MS)
#define CONTINUOUS_LOAD_INTERVAL_NS (500 * MS)

typedef struct recording {
    const struct recording_options *options;
    const struct recording_observer *observer;
    Target *target;
    Launch *launch; /* NULL without a command */
    bool command_ended;
    bool was_ended; /* by a signal */
    struct signals signals;
    int epoll_fd;
    EventSource *source;
    TraceFile *file;   /* NULL with a feed */
    MarkSocket *marks; /* NULL without a command */
    Flight *flight;    /* NULL unless only the end is kept */
    FlightCopy *flight_copy;
    struct snapshot snapshot;
    bool snapshot_wanted;
    enum priority priority;
    struct load load;
    TraceKeeper *keeper; /* NULL after a failed write */
    GError *write_error;
    uint64_t progress_time;
    Delay *delay; /* NULL without one */
    bool is_delaying;
} Recording;

static void recording_clear(Recording *recording)
{
    g_clear_pointer(&recording->flight_copy, flight_copy_free);
    g_clear_pointer(&recording->keeper, trace_keeper_free);
    g_clear_pointer(&recording->source, event_source_free);
    g_clear_pointer(&recording->delay, delay_free);
    g_clear_pointer(&recording->file, trace_file_free);
    g_clear_pointer(&recording->marks, mark_socket_free);
    g_clear_pointer(&recording->flight, flight_free);
    g_clear_pointer(&recording->launch, launch_free);
    g_clear_pointer(&recording->target, target_free);
    g_clear_error(&recording->write_error);
    signals_give_back(&recording->signals);
    close(recording->epoll_fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recording, recording_clear)

static G_GNUC_PRINTF(2, 3) void note(const Recording *recording, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    recording->observer->note(recording->observer->context, text);
}

static void hide_progress(const Recording *recording)
{
    recording->observer->progress(recording->observer->context, NULL, false);
}

static bool open_events(Recording *recording, GError **error)
{
    proc_raise_descriptor_limit();
    recording->priority = priority_raise();
    recording->load = load_start(pmu_now());
    signals_take_over(&recording->signals, recording->launch);
    recording->signals.takes_snapshots = recording->options->keep_ns;
    recording->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (recording->epoll_fd < 0 ||
        epoll_ctl(recording->epoll_fd, EPOLL_CTL_ADD, recording->signals.fd,
                  &(struct epoll_event){.events = EPOLLIN}) < 0) {
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED,
                    "cannot get a file descriptor: %s. Raise `ulimit -n`.", g_strerror(EMFILE));
        return false;
    }

    struct pmu_target *events = &recording->target->events;
    bool is_child = events->kind == PMU_TARGET_CHILD;
    events->child = is_child ? launch_pid(recording->launch) : 0;
    bool is_delayed = recording->options->delay_ns;
    struct pmu_sampler_options sampling = {
        recording->options->plan, *events,
        is_child && !is_delayed ? PMU_START_AT_EXEC : PMU_START_WHEN_TOLD, .switches = true,
        .follows_tasks = is_delayed && (is_child || events->kind == PMU_TARGET_PROCESSES)};
    recording->source = sources_open(&sampling, recording->launch, error);
    if (!recording->source)
        return false;

    const struct event_source_facts *facts = &recording->source->facts;
    if (facts->ring_bytes < facts->wanted_ring_bytes)
        note(recording,
             "the locked-memory limit shrank the rings to %zu KB a CPU, from %zu KB.\n"
             "Should samples be lost, raise `ulimit -l`.",
             facts->ring_bytes / 1024, facts->wanted_ring_bytes / 1024);
    return true;
}

static void publish(Recording *recording)
{
    g_autoptr(GError) misplaced = NULL;
    if (recording->file && !trace_file_publish(recording->file, &misplaced))
        note(recording, "%s", misplaced->message);
}

static uint64_t flight_limit(const struct recording_options *options)
{
    return options->most_bytes ? options->most_bytes : FLIGHT_MOST_BYTES;
}

/* The file's first buffer is written here, so that a full disk shows before the command starts. */
static bool start_flight_copy(Recording *recording, GError **error)
{
    struct etl_writer_options options = trace_keeper_flight_options(recording->keeper);
    g_autoptr(EtlWriter) writer =
        flight_write(recording->flight, trace_file_fd(recording->file), options, error);
    if (writer && trace_file_is_regular(recording->file))
        recording->flight_copy =
            flight_copy_new(recording->flight, options, recording->file,
                            recording->options->keep_ns, flight_limit(recording->options));
    return writer;
}

static bool start_keeper(Recording *recording, GError **error)
{
    const struct recording_options *options = recording->options;
    if (options->keep_ns)
        recording->flight = flight_new(options->keep_ns, flight_limit(options));
    struct delay_outcome delay =
        recording->delay ? delay_end(recording->delay) : (struct delay_outcome){0};
    if (delay.was_cut)
        note(recording, "nothing was recorded: the end came before --delay was over.");
    struct trace_keeper_options what = {
        .events = {.preamble = {options->plan, recording->target->description,
                                recording->target->events, delay.passed_ns, delay.was_cut},
                   .source = recording->source,
                   .marks = recording->marks,
                   .delayed_pids = delay.pids,
                   .uid = recording->launch ? launch_uid(recording->launch) : 0,
                   .epoll_fd = recording->epoll_fd},
        .load = &recording->load,
        .compress = options->compress,
        .flight = recording->flight,
        .feed = options->feed,
        .stretch_ns = options->feed ? part_feed_stretch_ns(options->feed) : options->keep_ns,
        .most_bytes = recording->flight ? 0 : options->most_bytes,
    };
    int fd = options->feed       ? part_feed_begin(options->feed, pmu_now())
             : recording->flight ? flight_fd(recording->flight)
                                 : trace_file_fd(recording->file);
    recording->keeper = trace_keeper_new(&what, fd, error);
    return recording->keeper && (!recording->flight || start_flight_copy(recording, error));
}

static void collect_snapshot(Recording *recording, bool wait)
{
    g_autofree char *outcome = snapshot_collect(&recording->snapshot, wait);
    if (outcome)
        note(recording, "%s", outcome);
}

static void start_snapshot(Recording *recording)
{
    g_autoptr(GError) error = NULL;
    collect_snapshot(recording, true);
    if (!snapshot_start(&recording->snapshot, recording->keeper, recording->options->path, &error))
        note(recording, "%s", error->message);
}

/* One at a time: a wish that comes meanwhile is granted next. */
static void mind_snapshots(Recording *recording)
{
    collect_snapshot(recording, false);
    if (trace_keeper_flight_is_ready(recording->keeper))
        start_snapshot(recording);
    if (recording->snapshot_wanted && !recording->snapshot.writer) {
        trace_keeper_prepare_flight(recording->keeper);
        recording->snapshot_wanted = false;
    }
}

static void stop_after_failed_write(Recording *recording, bool command_ended)
{
    hide_progress(recording);
    if (!command_ended && recording->launch)
        note(recording, "cannot write '%s': %s. Recording has stopped; the command goes on.",
             recording->file ? trace_file_path(recording->file) : recording->options->path,
             recording->write_error->message);
    g_clear_pointer(&recording->keeper, trace_keeper_free);
    g_clear_pointer(&recording->source, event_source_free);
}

static pid_t running_command(const Recording *recording)
{
    return recording->launch && !recording->command_ended ? launch_pid(recording->launch) : 0;
}

static bool reap(Recording *recording, struct command_exit *exit)
{
    if (running_command(recording))
        recording->command_ended = launch_reap(recording->launch, exit);
    return recording->command_ended;
}

/* No real time where we may be sampling ourselves, since the work would then feed itself. */
static void mind_priority(Recording *recording)
{
    enum pmu_target_kind kind = recording->target->events.kind;
    if (!trace_keeper_has_lost_samples(recording->keeper))
        priority_fit(&recording->priority, &recording->load);
    else if (kind == PMU_TARGET_CHILD || kind == PMU_TARGET_PROCESSES)
        priority_hurry(&recording->priority);
    else
        priority_fit(&recording->priority, &(struct load){.own_share = 1});
}

static int patience_ms(const Recording *recording)
{
    if (recording->keeper)
        return trace_keeper_patience_ms(recording->keeper);
    return recording->is_delaying ? delay_patience_ms(recording->delay) : -1;
}

/* Waits for something to do, and does it. False if the user asked for an end. */
static bool take_turn(Recording *recording, bool stopped)
{
    struct epoll_event ready[64];
    epoll_wait(recording->epoll_fd, ready, G_N_ELEMENTS(ready), patience_ms(recording));

    struct signal_news news = signals_dispatch(&recording->signals, running_command(recording));
    if (!recording->options->plan->is_continuous ||
        pmu_now() > recording->load.read_time + CONTINUOUS_LOAD_INTERVAL_NS)
        load_update(&recording->load, pmu_now());
    if (recording->keeper && !trace_keeper_work(recording->keeper, &recording->write_error))
        stop_after_failed_write(recording, recording->command_ended);
    if (recording->keeper)
        mind_priority(recording);
    recording->snapshot_wanted |= news.asked_for_snapshot;
    if (recording->keeper && recording->flight && !stopped)
        mind_snapshots(recording);
    if (recording->flight_copy)
        flight_copy_update(recording->flight_copy, pmu_now());
    if (news.asked_to_suspend) {
        hide_progress(recording);
        signals_suspend();
    }

    if (recording->keeper && pmu_now() - recording->progress_time >= PROGRESS_INTERVAL_NS) {
        struct recording_progress progress = trace_keeper_progress(recording->keeper);
        recording->observer->progress(recording->observer->context, &progress, stopped);
        recording->progress_time = pmu_now();
    }
    return !news.asked_to_end;
}

/* Should this fail, the copy that was kept meanwhile stays. */
static void land_flight(Recording *recording, struct recording_result *result)
{
    if (trace_keeper_flight_is_ready(recording->keeper) || recording->snapshot_wanted)
        start_snapshot(recording);
    int fd = recording->flight_copy ? -1 : trace_file_fd(recording->file);
    g_clear_pointer(&recording->flight_copy, flight_copy_free);
    if (fd < 0 && (fd = trace_file_redraft(recording->file)) < 0)
        g_set_error_literal(&recording->write_error, RECORD_ERROR, RECORD_ERROR_FAILED,
                            g_strerror(errno));
    else if (trace_keeper_write_flight(recording->keeper, fd, &recording->write_error))
        publish(recording);
    result->totals.bytes = trace_file_size(recording->file);
    result->window_ns = flight_window_ns(recording->flight);
}

static bool is_unwanted(const Recording *recording)
{
    return recording->options->feed && part_feed_is_closed(recording->options->feed);
}

static void finish(Recording *recording, struct recording_result *result)
{
    /* The Ctrl-C that ended the command must not also cut the naming short. */
    recording->snapshot_wanted |=
        signals_dispatch(&recording->signals, running_command(recording)).asked_for_snapshot;
    trace_keeper_stop(recording->keeper, recording->command_ended ? &result->exit : NULL,
                      !recording->command_ended && !target_has_ended(recording->target));
    while (recording->keeper && !is_unwanted(recording) &&
           trace_keeper_progress(recording->keeper).naming &&
           (take_turn(recording, true) ||
            (recording->keeper && trace_keeper_skip_downloads(recording->keeper))))
        continue;

    if (!recording->keeper || !trace_keeper_finish(recording->keeper, &recording->write_error))
        return;
    result->totals = trace_keeper_progress(recording->keeper);
    if (recording->flight)
        land_flight(recording, result);
}

/* A command decides for itself what a signal means. Without one, a signal ends the recording. */
static void take_turn_while_running(Recording *recording)
{
    if (!take_turn(recording, false) && !recording->launch)
        recording->was_ended = true;
}

static bool is_over(Recording *recording, struct command_exit *exit, uint64_t elapsed_ns)
{
    return recording->was_ended || reap(recording, exit) ||
           target_is_over(recording->target, elapsed_ns);
}

static void sit_out_delay(Recording *recording, struct command_exit *exit)
{
    recording->delay = delay_start(recording->options->delay_ns, &recording->target->events,
                                   recording->source->facts.attached);
    recording->is_delaying = true;
    while (delay_patience_ms(recording->delay) > 0 && !is_over(recording, exit, 0)) {
        take_turn_while_running(recording);
        delay_follow(recording->delay, recording->source);
        if (recording->marks)
            mark_socket_discard(recording->marks);
        if (recording->snapshot_wanted)
            note(recording, "there is nothing to write yet: --delay is not over.");
        recording->snapshot_wanted = false;
    }
    recording->is_delaying = false;
}

/* A failure before the command has started is an error; a later one must wait for the command. */
static bool start(Recording *recording, struct command_exit *exit, GError **error)
{
    const struct recording_options *options = recording->options;
    if (!options->feed && !(recording->file = trace_file_create(options->path, error)))
        return false;
    if (!options->delay_ns && !start_keeper(recording, error)) {
        g_prefix_error(error, "cannot write '%s': ", options->path);
        return false;
    }
    if (recording->launch)
        launch_let_go_of_streams(false);
    if (recording->launch && !launch_start(recording->launch, error))
        return false;

    publish(recording);
    if (options->delay_ns) {
        sit_out_delay(recording, exit);
        if (!start_keeper(recording, &recording->write_error))
            stop_after_failed_write(recording, recording->command_ended);
    }
    return true;
}

static void record_until_over(Recording *recording, struct command_exit *exit)
{
    uint64_t start = recording->progress_time = pmu_now();
    while (recording->keeper && !is_over(recording, exit, pmu_now() - start) &&
           !trace_keeper_is_full(recording->keeper) && !is_unwanted(recording))
        take_turn_while_running(recording);
}

static bool ends_soon(Recording *recording, struct command_exit *exit)
{
    for (uint64_t due = pmu_now() + SECOND; pmu_now() < due && !reap(recording, exit);)
        g_usleep(10 * MS / MICROSECOND);
    return recording->command_ended;
}

static void wait_for_command(Recording *recording, struct recording_result *result)
{
    struct command_exit *exit = &result->exit;
    bool is_full = recording->keeper && trace_keeper_is_full(recording->keeper);
    result->has_ended_command =
        recording->options->ends_command && recording->launch && !reap(recording, exit);
    if (result->has_ended_command)
        kill(running_command(recording), SIGTERM);
    else if (recording->keeper && recording->launch && !reap(recording, exit))
        note(recording, "%s; waiting for the command to end.",
             is_full ? "the trace has reached --max-size and is finished"
                     : "the recording is over");
    else if (is_full)
        note(recording, "the trace has reached --max-size.");
    g_clear_pointer(&recording->flight_copy, flight_copy_free);
    g_clear_pointer(&recording->marks, mark_socket_free);
    g_clear_pointer(&recording->keeper, trace_keeper_free);
    g_clear_pointer(&recording->source, event_source_free);
    if (result->has_ended_command && !ends_soon(recording, exit))
        note(recording, "SIGTERM was sent; waiting for the command to end.");
    while (recording->launch && !reap(recording, exit))
        take_turn(recording, true);
}

bool recording_run(const struct recording_options *options,
                   const struct recording_observer *observer, struct recording_result *result,
                   GError **error)
{
    g_auto(Recording) recording = {.options = options, .observer = observer, .epoll_fd = -1};
    *result = (struct recording_result){0};
    recording.target = target_open(&options->target, error);
    if (recording.target && recording.target->has_command)
        recording.marks = mark_socket_listen();
    if (!recording.target ||
        (recording.target->has_command &&
         !(recording.launch = sources_prepare_launch(&options->target, recording.target,
                                                     options->plan, options->keep_ns, error))) ||
        !open_events(&recording, error) || !start(&recording, &result->exit, error))
        return false;

    record_until_over(&recording, &result->exit);
    if (recording.keeper)
        finish(&recording, result);
    collect_snapshot(&recording, true);
    hide_progress(&recording);
    wait_for_command(&recording, result);

    result->exit.interrupted_from_terminal = recording.signals.interrupted_from_terminal;
    if (options->feed && recording.write_error)
        g_propagate_error(error, g_error_copy(recording.write_error));
    if (options->feed)
        return !recording.write_error;
    if (!trace_file_finish(recording.file, error))
        return false;
    result->path = g_strdup(trace_file_path(recording.file));
    result->has_moved = !g_str_equal(result->path, options->path);
    g_autofree char *status =
        g_strdup_printf(" The command exited with status %d.", result->exit.status);
    if (recording.write_error && trace_file_size(recording.file) == 0)
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED, "cannot write '%s': %s.%s",
                    options->path, recording.write_error->message, recording.launch ? status : "");
    else if (recording.write_error)
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED,
                    "'%s' is unfinished: %s.\nIt can be read up to where writing failed.%s",
                    result->path, recording.write_error->message, recording.launch ? status : "");
    return !recording.write_error;
}
