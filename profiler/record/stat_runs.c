#include "profiler/record/stat_runs.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/record/blind_spots.h"
#include "profiler/record/convert/preamble.h"
#include "profiler/record/file/trace_file.h"
#include "profiler/record/target/repeated_input.h"
#include "profiler/record/target/signals.h"
#include "profiler/trace/kernel_records.h"

#define POLL_INTERVAL_NS (20 * MS)

typedef struct counting {
    const struct counting_options *options;
    Target *target;
    TraceFile *file;
    int fd, epoll_fd;
    EtlWriter *writer;
    struct repeated_input input;
    struct signals signals;
    bool asked_to_end;
} Counting;

/* What one run has open. */
typedef struct counted_run {
    Launch *launch; /* NULL without a command */
    PmuSampler *sampler;
    BlindSpots *blind_spots;
    CounterLog *log;
} CountedRun;

static void counted_run_clear(CountedRun *run)
{
    g_clear_pointer(&run->log, counter_log_free);
    g_clear_pointer(&run->blind_spots, blind_spots_free);
    g_clear_pointer(&run->sampler, pmu_sampler_free);
    g_clear_pointer(&run->launch, launch_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CountedRun, counted_run_clear)

static void counting_clear(Counting *counting)
{
    signals_give_back(&counting->signals);
    g_clear_pointer(&counting->writer, etl_writer_free);
    g_clear_pointer(&counting->file, trace_file_free);
    g_clear_pointer(&counting->target, target_free);
    if (counting->fd >= 0)
        close(counting->fd);
    close(counting->epoll_fd);
    repeated_input_close(&counting->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Counting, counting_clear)

static bool open_trace(Counting *counting, GError **error)
{
    const struct counting_options *options = counting->options;
    if (options->path && !(counting->file = trace_file_create(options->path, error)))
        return false;
    if (counting->file && !trace_file_is_regular(counting->file))
        g_clear_pointer(&counting->file, trace_file_free);
    counting->fd = counting->file ? fcntl(trace_file_fd(counting->file), F_DUPFD_CLOEXEC, 0)
                                  : memfd_create("counts", MFD_CLOEXEC);

    struct preamble preamble = {options->plan, counting->target->description,
                                counting->target->events, .compress = true};
    counting->writer = preamble_write(&preamble, NULL, counting->fd, error);
    if (!counting->writer)
        g_prefix_error(error, "cannot write the counts: ");
    return counting->writer;
}

/* Also returns when a ring wants to be drained. */
static void wait_for_signal(Counting *counting, const Launch *launch, uint64_t longest_ns)
{
    struct pollfd ready[] = {{counting->signals.fd, POLLIN, 0}, {counting->epoll_fd, POLLIN, 0}};
    ppoll(ready, G_N_ELEMENTS(ready),
          &(struct timespec){0, (long)MIN(longest_ns, POLL_INTERVAL_NS)}, NULL);
    struct epoll_event rings[64];
    epoll_wait(counting->epoll_fd, rings, G_N_ELEMENTS(rings), 0);

    struct signal_news news = signals_dispatch(&counting->signals, launch ? launch_pid(launch) : 0);
    counting->asked_to_end |= news.asked_to_end;
    if (news.asked_to_suspend)
        signals_suspend();
}

static void wait_for_command(Counting *counting, Launch *launch, struct command_exit *exit)
{
    while (!launch_reap(launch, exit))
        wait_for_signal(counting, launch, POLL_INTERVAL_NS);
}

static void follow_tasks(void *blind_spots, const struct pmu_record *record)
{
    blind_spots_apply(blind_spots, record);
}

/* True if it was the command's end that ended the counting. */
static bool follow(Counting *counting, CountedRun *run, struct command_exit *exit)
{
    const struct counting_options *options = counting->options;
    const Target *target = counting->target;
    uint64_t start = pmu_now();
    uint64_t interval_end = options->interval_ns ? start + options->interval_ns : UINT64_MAX;
    uint64_t end = target->duration_ns ? start + target->duration_ns : UINT64_MAX;
    struct pmu_totals before = {0};

    for (bool is_first = true;;) {
        bool reaped = run->launch && launch_reap(run->launch, exit);
        const struct command_exit *own_exit =
            reaped && target->events.kind == PMU_TARGET_CHILD ? exit : NULL;
        uint64_t now = pmu_sampler_drain(run->sampler, follow_tasks, run->blind_spots);
        bool is_whole = reaped || target_has_ended(target);
        bool ended = is_whole || now >= end || (!run->launch && counting->asked_to_end);
        if (ended) {
            pmu_tally_stop(pmu_sampler_tally(run->sampler));
            blind_spots_finish(run->blind_spots, own_exit);
        }
        if (options->interval_ns && (ended || now >= interval_end)) {
            const struct pmu_totals *after =
                counter_log_end_interval(run->log, now, blind_spots_write(run->blind_spots));
            options->on_interval(options->plan, now - start, &before, after, is_first);
            is_first = false;
            before = *after;
            interval_end = now + options->interval_ns - (now - start) % options->interval_ns;
        }
        if (ended && !is_whole)
            meta_write(counting->writer, now, &(struct meta){.kind = META_CUT_SHORT});
        if (ended) {
            counter_log_finish(run->log, now, 0, own_exit);
            return reaped;
        }
        counter_log_poll(run->log, now, 0);
        blind_spots_poll(run->blind_spots, now);
        wait_for_signal(counting, run->launch,
                        MIN(MIN(interval_end, end) - now,
                            (uint64_t)blind_spots_patience_ms(run->blind_spots) * MS));
    }
}

static void write_command(Counting *counting, const Launch *launch, enum etl_hook hook,
                          int32_t status)
{
    g_autofree char *name = g_path_get_basename(counting->options->target.launch.argv[0]);
    uint32_t pid = (uint32_t)launch_pid(launch);
    etl_write_process(counting->writer, hook, 0,
                      &(struct etl_process){pid, pid, (uint32_t)getpid(), launch_uid(launch),
                                            status, name, counting->target->description});
}

/* The command must inherit nothing of how we handle signals. */
static bool prepare(Counting *counting, CountedRun *run, GError **error)
{
    signals_give_back(&counting->signals);
    if (counting->target->has_command &&
        !(run->launch = launch_prepare(&counting->options->target.launch, error)))
        return false;
    signals_take_over(&counting->signals, run->launch);
    return true;
}

static bool warm_up(Counting *counting, struct command_exit *exit, GError **error)
{
    g_auto(CountedRun) run = {0};
    if (!prepare(counting, &run, error) || !launch_start(run.launch, error))
        return false;
    wait_for_command(counting, run.launch, exit);
    return true;
}

static bool open_counters(Counting *counting, CountedRun *run, GError **error)
{
    const PmuPlan *plan = counting->options->plan;
    struct pmu_target target = counting->target->events;
    bool is_child = target.kind == PMU_TARGET_CHILD;
    target.child = is_child ? launch_pid(run->launch) : 0;
    run->sampler = pmu_sampler_open(
        &(struct pmu_sampler_options){plan, target,
                                      is_child ? PMU_START_AT_EXEC : PMU_START_WHEN_TOLD},
        error);
    if (!run->sampler)
        return false;
    pmu_sampler_watch(run->sampler, counting->epoll_fd);
    pmu_sampler_start(run->sampler, NULL);
    run->log = counter_log_start(counting->writer, plan, pmu_sampler_tally(run->sampler));
    run->blind_spots = blind_spots_new(counting->writer, run->sampler, &target,
                                       pmu_sampler_facts(run->sampler)->attached);
    return true;
}

static bool count_once(Counting *counting, unsigned number, struct command_exit *exit,
                       GError **error)
{
    const struct counting_options *options = counting->options;
    bool is_child = counting->target->events.kind == PMU_TARGET_CHILD;
    g_auto(CountedRun) run = {0};
    if (!prepare(counting, &run, error))
        return false;
    if (run.launch && number == options->runs)
        launch_let_go_of_streams(options->target.launch.output_to_stderr);
    target_raise_descriptor_limit();
    if (!open_counters(counting, &run, error))
        return false;

    if (is_child)
        write_command(counting, run.launch, ETL_HOOK_PROCESS_START, ETL_NO_EXIT_STATUS);
    if (run.launch && !launch_start(run.launch, error))
        return false;
    if (number == 1 && counting->file)
        trace_file_publish(counting->file, NULL);
    if (!follow(counting, &run, exit) && run.launch)
        wait_for_command(counting, run.launch, exit);
    if (is_child)
        write_command(counting, run.launch, ETL_HOOK_PROCESS_END, exit->status);
    else if (run.launch)
        meta_write(counting->writer, 0, &(struct meta){META_PACER, .pacer = {exit->status}});
    return true;
}

static bool run_all(Counting *counting, struct counting_result *result, GError **error)
{
    const struct counting_options *options = counting->options;
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    for (unsigned done = 0; done < options->warmups + options->runs && result->exit.status == 0 &&
                            !counting->asked_to_end;
         done++) {
        result->input_is_used_up =
            done > 0 && counting->target->has_command && !repeated_input_rewind(&counting->input);
        if (result->input_is_used_up)
            break;
        setrlimit(RLIMIT_NOFILE, &descriptors);
        if (!(done < options->warmups ? warm_up(counting, &result->exit, error)
                                      : count_once(counting, ++result->runs, &result->exit, error)))
            return false;
        result->exit.interrupted_from_terminal = counting->signals.interrupted_from_terminal;
    }
    return true;
}

bool counting_run(const struct counting_options *options, struct counting_result *result,
                  GError **error)
{
    g_auto(Counting) counting = {options, target_open(&options->target, error), .fd = -1,
                                 .epoll_fd = epoll_create1(EPOLL_CLOEXEC), .input.watch = -1};
    *result = (struct counting_result){.trace_fd = -1};
    if (!counting.target || !open_trace(&counting, error))
        return false;
    if (options->warmups + options->runs > 1)
        counting.input = repeated_input_open();
    if (!run_all(&counting, result, error)) {
        etl_writer_flush(counting.writer, NULL);
        return false;
    }
    if (result->runs == 0)
        return true;
    if (!meta_write_finished(counting.writer, error)) {
        g_prefix_error(error, "cannot write the counts: ");
        return false;
    }
    if (counting.file && !trace_file_finish(counting.file, error))
        return false;
    result->path = g_strdup(counting.file ? trace_file_path(counting.file) : options->path);
    result->trace_fd = counting.fd;
    counting.fd = -1;
    return true;
}
