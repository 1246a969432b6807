#include "profiler/record/stat_runs.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/record/blind_spots.h"
#include "profiler/record/file/trace_file.h"
#include "profiler/record/source/local_facts.h"
#include "profiler/record/sources.h"
#include "profiler/record/target/repeated_input.h"
#include "profiler/record/target/signals.h"
#include "profiler/record/trace_start.h"
#include "profiler/trace/etl_writer.h"
#include "profiler/trace/kernel_records.h"

#define POLL_INTERVAL_NS (20 * MS)

typedef struct stat_runs {
    const struct stat_runs_options *options;
    Target *target;
    TraceFile *file;
    int fd, epoll_fd;
    EtlWriter *writer;
    struct repeated_input input;
    struct signals signals;
    bool asked_to_end;
} StatRuns;

/* What one run has open. */
typedef struct counted_run {
    Launch *launch; /* NULL without a command */
    EventSource *source;
    BlindSpots *blind_spots;
    CounterReadings *readings;
} CountedRun;

static void counted_run_clear(CountedRun *run)
{
    g_clear_pointer(&run->readings, counter_readings_free);
    g_clear_pointer(&run->blind_spots, blind_spots_free);
    g_clear_pointer(&run->source, event_source_free);
    g_clear_pointer(&run->launch, launch_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CountedRun, counted_run_clear)

static void stat_runs_clear(StatRuns *stat)
{
    signals_give_back(&stat->signals);
    g_clear_pointer(&stat->writer, etl_writer_free);
    g_clear_pointer(&stat->file, trace_file_free);
    g_clear_pointer(&stat->target, target_free);
    if (stat->fd >= 0)
        close(stat->fd);
    close(stat->epoll_fd);
    repeated_input_close(&stat->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StatRuns, stat_runs_clear)

static bool open_trace(StatRuns *stat, GError **error)
{
    const struct stat_runs_options *options = stat->options;
    if (options->path && !(stat->file = trace_file_create(options->path, error)))
        return false;
    if (stat->file && !trace_file_is_regular(stat->file))
        g_clear_pointer(&stat->file, trace_file_free);
    stat->fd = stat->file ? fcntl(trace_file_fd(stat->file), F_DUPFD_CLOEXEC, 0)
                          : memfd_create("counts", MFD_CLOEXEC);

    struct preamble preamble = {options->plan, stat->target->description, stat->target->events};
    struct event_source_facts facts = local_facts_of(options->plan);
    stat->writer = trace_start(&preamble, &facts, true, stat->fd, error);
    if (!stat->writer)
        g_prefix_error(error, "cannot write the counts: ");
    return stat->writer;
}

/* Also returns when a ring wants to be drained. */
static void wait_for_signal(StatRuns *stat, const Launch *launch, uint64_t longest_ns)
{
    struct pollfd ready[] = {{stat->signals.fd, POLLIN, 0}, {stat->epoll_fd, POLLIN, 0}};
    ppoll(ready, G_N_ELEMENTS(ready),
          &(struct timespec){0, (long)MIN(longest_ns, POLL_INTERVAL_NS)}, NULL);
    struct epoll_event rings[64];
    epoll_wait(stat->epoll_fd, rings, G_N_ELEMENTS(rings), 0);

    struct signal_news news = signals_dispatch(&stat->signals, launch ? launch_pid(launch) : 0);
    stat->asked_to_end |= news.asked_to_end;
    if (news.asked_to_suspend)
        signals_suspend();
}

static void wait_for_command(StatRuns *stat, Launch *launch, struct command_exit *exit)
{
    while (!launch_reap(launch, exit))
        wait_for_signal(stat, launch, POLL_INTERVAL_NS);
}

static void follow_tasks(void *blind_spots, const struct task_event *event)
{
    blind_spots_apply(blind_spots, event);
}

/* True if it was the command's end that ended the counting. */
static bool follow(StatRuns *stat, CountedRun *run, struct command_exit *exit)
{
    const struct stat_runs_options *options = stat->options;
    const Target *target = stat->target;
    uint64_t start = pmu_now();
    uint64_t interval_end = options->interval_ns ? start + options->interval_ns : UINT64_MAX;
    uint64_t end = target->duration_ns ? start + target->duration_ns : UINT64_MAX;
    struct pmu_totals before = {0};

    for (bool is_first = true;;) {
        bool reaped = run->launch && launch_reap(run->launch, exit);
        const struct command_exit *own_exit =
            reaped && target->events.kind == PMU_TARGET_CHILD ? exit : NULL;
        uint64_t now = run->source->drain(run->source, follow_tasks, run->blind_spots);
        bool is_whole = reaped || target_has_ended(target);
        bool ended = is_whole || now >= end || (!run->launch && stat->asked_to_end);
        if (ended) {
            run->source->request(run->source, EVENT_SOURCE_STOP_COUNTING);
            blind_spots_finish(run->blind_spots, own_exit);
        }
        if (options->interval_ns && (ended || now >= interval_end)) {
            const struct pmu_totals *after = counter_readings_end_interval(
                run->readings, now, blind_spots_write(run->blind_spots));
            options->on_interval(options->plan, now - start, &before, after, is_first);
            is_first = false;
            before = *after;
            interval_end = now + options->interval_ns - (now - start) % options->interval_ns;
        }
        if (ended && !is_whole)
            meta_write(stat->writer, now, &(struct meta){.kind = META_CUT_SHORT});
        if (ended) {
            counter_readings_finish(run->readings, now, 0, own_exit);
            return reaped;
        }
        counter_readings_poll(run->readings, now, 0);
        blind_spots_poll(run->blind_spots, now);
        wait_for_signal(stat, run->launch,
                        MIN(MIN(interval_end, end) - now,
                            (uint64_t)blind_spots_patience_ms(run->blind_spots) * MS));
    }
}

static void write_command(StatRuns *stat, const Launch *launch, enum etl_hook hook, int32_t status)
{
    g_autofree char *name = g_path_get_basename(stat->options->target.launch.argv[0]);
    uint32_t pid = (uint32_t)launch_pid(launch);
    etl_write_process(stat->writer, hook, 0,
                      &(struct etl_process){pid, pid, (uint32_t)getpid(), launch_uid(launch),
                                            status, name, stat->target->description});
}

/* The command must inherit nothing of how we handle signals. */
static bool prepare(StatRuns *stat, CountedRun *run, GError **error)
{
    signals_give_back(&stat->signals);
    if (stat->target->has_command &&
        !(run->launch = sources_prepare_launch(&stat->options->target, stat->target,
                                               stat->options->plan, false, error)))
        return false;
    signals_take_over(&stat->signals, run->launch);
    return true;
}

static bool warm_up(StatRuns *stat, struct command_exit *exit, GError **error)
{
    g_auto(CountedRun) run = {0};
    if (!prepare(stat, &run, error) || !launch_start(run.launch, error))
        return false;
    wait_for_command(stat, run.launch, exit);
    return true;
}

static bool open_counters(StatRuns *stat, CountedRun *run, GError **error)
{
    const PmuPlan *plan = stat->options->plan;
    struct pmu_target target = stat->target->events;
    bool is_child = target.kind == PMU_TARGET_CHILD;
    target.child = is_child ? launch_pid(run->launch) : 0;
    run->source = sources_open(
        &(struct pmu_sampler_options){plan, target,
                                      is_child ? PMU_START_AT_EXEC : PMU_START_WHEN_TOLD},
        run->launch, error);
    if (!run->source)
        return false;
    run->source->watch(run->source, stat->epoll_fd);
    run->source->start(run->source, NULL);
    run->readings = counter_readings_start(stat->writer, plan, run->source);
    run->blind_spots =
        blind_spots_new(stat->writer, run->source, &target, run->source->facts.attached);
    return true;
}

static bool count_once(StatRuns *stat, unsigned number, struct command_exit *exit, GError **error)
{
    const struct stat_runs_options *options = stat->options;
    bool is_child = stat->target->events.kind == PMU_TARGET_CHILD;
    g_auto(CountedRun) run = {0};
    if (!prepare(stat, &run, error))
        return false;
    if (run.launch && number == options->runs)
        launch_let_go_of_streams(options->target.launch.output_to_stderr);
    proc_raise_descriptor_limit();
    if (!open_counters(stat, &run, error))
        return false;

    if (is_child)
        write_command(stat, run.launch, ETL_HOOK_PROCESS_START, ETL_NO_EXIT_STATUS);
    if (run.launch && !launch_start(run.launch, error))
        return false;
    if (number == 1 && stat->file)
        trace_file_publish(stat->file, NULL);
    if (!follow(stat, &run, exit) && run.launch)
        wait_for_command(stat, run.launch, exit);
    if (is_child)
        write_command(stat, run.launch, ETL_HOOK_PROCESS_END, exit->status);
    else if (run.launch)
        meta_write(stat->writer, 0, &(struct meta){META_PACER, .pacer = {exit->status}});
    return true;
}

static bool run_all(StatRuns *stat, struct stat_runs_result *result, GError **error)
{
    const struct stat_runs_options *options = stat->options;
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    for (unsigned done = 0;
         done < options->warmups + options->runs && result->exit.status == 0 && !stat->asked_to_end;
         done++) {
        result->input_is_used_up =
            done > 0 && stat->target->has_command && !repeated_input_rewind(&stat->input);
        if (result->input_is_used_up)
            break;
        setrlimit(RLIMIT_NOFILE, &descriptors);
        if (!(done < options->warmups ? warm_up(stat, &result->exit, error)
                                      : count_once(stat, ++result->runs, &result->exit, error)))
            return false;
        result->exit.interrupted_from_terminal = stat->signals.interrupted_from_terminal;
    }
    return true;
}

bool stat_runs_perform(const struct stat_runs_options *options, struct stat_runs_result *result,
                       GError **error)
{
    g_auto(StatRuns) stat = {options, target_open(&options->target, error), .fd = -1,
                             .epoll_fd = epoll_create1(EPOLL_CLOEXEC), .input.watch = -1};
    *result = (struct stat_runs_result){.trace_fd = -1};
    if (!stat.target || !open_trace(&stat, error))
        return false;
    if (options->warmups + options->runs > 1)
        stat.input = repeated_input_open();
    if (!run_all(&stat, result, error)) {
        etl_writer_flush(stat.writer, NULL);
        return false;
    }
    if (result->runs == 0)
        return true;
    if (!meta_write_finished(stat.writer, error)) {
        g_prefix_error(error, "cannot write the counts: ");
        return false;
    }
    if (stat.file && !trace_file_finish(stat.file, error))
        return false;
    result->path = g_strdup(stat.file ? trace_file_path(stat.file) : options->path);
    result->trace_fd = stat.fd;
    stat.fd = -1;
    return true;
}
