#include "profiler/record/counting.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/record/command_line.h"
#include "profiler/record/preamble.h"
#include "profiler/record/signals.h"
#include "profiler/record/trace_file.h"
#include "profiler/trace/kernel_records.h"

#define POLL_INTERVAL_NS UINT64_C(50000000)

typedef struct counting {
    const struct counting_options *options;
    char *command_line;
    TraceFile *file;
    int fd;
    EtlWriter *writer;
    struct signals signals;
    bool asked_to_end;
} Counting;

static void counting_clear(Counting *counting)
{
    signals_give_back(&counting->signals);
    g_clear_pointer(&counting->writer, etl_writer_free);
    g_clear_pointer(&counting->file, trace_file_free);
    g_free(counting->command_line);
    if (counting->fd >= 0)
        close(counting->fd);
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

    struct preamble preamble = {options->plan, counting->command_line, .compress = true};
    counting->writer = preamble_write(&preamble, NULL, counting->fd, error);
    if (!counting->writer)
        g_prefix_error(error, "cannot write the counts: ");
    return counting->writer;
}

static void wait_for_signal(Counting *counting, const Launch *launch, uint64_t longest_ns)
{
    struct pollfd signals = {counting->signals.fd, POLLIN, 0};
    ppoll(&signals, 1, &(struct timespec){0, (long)MIN(longest_ns, POLL_INTERVAL_NS)}, NULL);

    struct signal_news news = signals_dispatch(&counting->signals, launch_pid(launch));
    counting->asked_to_end |= news.asked_to_end;
    if (news.asked_to_suspend)
        signals_suspend();
}

static void follow(Counting *counting, Launch *launch, CounterLog *log, struct command_exit *exit)
{
    const struct counting_options *options = counting->options;
    uint64_t start = pmu_now();
    uint64_t interval_end = options->interval_ns ? start + options->interval_ns : UINT64_MAX;
    struct pmu_totals before = {0};
    bool is_first = true;

    for (;;) {
        bool ended = launch_reap(launch, exit);
        uint64_t now = pmu_now();
        if (options->interval_ns && (ended || now >= interval_end)) {
            const struct pmu_totals *after = counter_log_end_interval(log, now);
            options->on_interval(options->plan, now - start, &before, after, is_first);
            is_first = false;
            before = *after;
            interval_end = now + options->interval_ns - (now - start) % options->interval_ns;
        }
        if (ended) {
            counter_log_finish(log, now, 0, exit);
            return;
        }
        counter_log_poll(log, now, 0);
        wait_for_signal(counting, launch, interval_end - now);
    }
}

static bool run_once(Counting *counting, bool is_first, struct command_exit *exit, GError **error)
{
    const struct counting_options *options = counting->options;
    signals_give_back(&counting->signals);
    g_autoptr(Launch) launch = launch_prepare(&options->launch, error);
    if (!launch)
        return false;
    signals_take_over(&counting->signals);

    g_autoptr(PmuTally) tally =
        pmu_tally_new(options->plan, launch_pid(launch), PMU_START_AT_EXEC, error);
    if (!tally || !pmu_tally_open(tally, error))
        return false;

    g_autofree char *name = g_path_get_basename(options->launch.argv[0]);
    struct etl_process process = {.key = (uint64_t)launch_pid(launch),
                                  .pid = (uint32_t)launch_pid(launch),
                                  .parent_pid = (uint32_t)getpid(),
                                  .uid = launch_uid(launch),
                                  .exit_status = ETL_NO_EXIT_STATUS,
                                  .name = name,
                                  .command_line = counting->command_line};
    g_autoptr(CounterLog) log = counter_log_start(counting->writer, options->plan, tally);
    etl_write_process(counting->writer, ETL_HOOK_PROCESS_START, 0, &process);
    if (!launch_start(launch, error))
        return false;

    g_autoptr(GError) misplaced = NULL;
    if (is_first && counting->file)
        trace_file_publish(counting->file, &misplaced);
    follow(counting, launch, log, exit);
    exit->interrupted_from_terminal = counting->signals.interrupted_from_terminal;
    process.exit_status = exit->status;
    etl_write_process(counting->writer, ETL_HOOK_PROCESS_END, 0, &process);

    if (!misplaced)
        return true;
    g_propagate_error(error, g_steal_pointer(&misplaced));
    return false;
}

bool counting_run(const struct counting_options *options, struct counting_result *result,
                  GError **error)
{
    g_auto(Counting) counting = {options, command_line_join(options->launch.argv), .fd = -1};
    *result = (struct counting_result){.trace_fd = -1};
    if (!open_trace(&counting, error))
        return false;

    while (result->runs < options->runs && result->exit.status == 0 && !counting.asked_to_end) {
        if (!run_once(&counting, result->runs++ == 0, &result->exit, error)) {
            etl_writer_flush(counting.writer, NULL);
            return false;
        }
    }
    if (!meta_write_finished(counting.writer, error)) {
        g_prefix_error(error, "cannot write the counts: ");
        return false;
    }
    result->trace_fd = counting.fd;
    counting.fd = -1;
    return true;
}
