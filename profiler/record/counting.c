#include "profiler/record/counting.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/record/preamble.h"
#include "profiler/record/signals.h"
#include "profiler/record/trace_file.h"
#include "profiler/trace/kernel_records.h"

#define POLL_INTERVAL_NS UINT64_C(50000000)

typedef struct counting {
    const struct counting_options *options;
    Target *target;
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
    g_clear_pointer(&counting->target, target_free);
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

    struct preamble preamble = {options->plan, counting->target->description,
                                counting->target->events, .compress = true};
    counting->writer = preamble_write(&preamble, NULL, counting->fd, error);
    if (!counting->writer)
        g_prefix_error(error, "cannot write the counts: ");
    return counting->writer;
}

static void wait_for_signal(Counting *counting, const Launch *launch, uint64_t longest_ns)
{
    struct pollfd signals = {counting->signals.fd, POLLIN, 0};
    ppoll(&signals, 1, &(struct timespec){0, (long)MIN(longest_ns, POLL_INTERVAL_NS)}, NULL);

    struct signal_news news = signals_dispatch(&counting->signals, launch ? launch_pid(launch) : 0);
    counting->asked_to_end |= news.asked_to_end;
    if (news.asked_to_suspend)
        signals_suspend();
}

/* True if it was the command's end that ended the counting. */
static bool follow(Counting *counting, Launch *launch, CounterLog *log, struct command_exit *exit)
{
    const struct counting_options *options = counting->options;
    uint64_t start = pmu_now();
    uint64_t interval_end = options->interval_ns ? start + options->interval_ns : UINT64_MAX;
    struct pmu_totals before = {0};
    bool is_first = true;

    for (;;) {
        bool reaped = launch && launch_reap(launch, exit);
        uint64_t now = pmu_now();
        bool ended = reaped || target_is_over(counting->target, now - start) ||
                     (!launch && counting->asked_to_end);
        if (options->interval_ns && (ended || now >= interval_end)) {
            const struct pmu_totals *after = counter_log_end_interval(log, now);
            options->on_interval(options->plan, now - start, &before, after, is_first);
            is_first = false;
            before = *after;
            interval_end = now + options->interval_ns - (now - start) % options->interval_ns;
        }
        if (ended) {
            counter_log_finish(log, now, 0,
                               reaped && counting->target->events.kind == PMU_TARGET_CHILD ? exit
                                                                                           : NULL);
            return reaped;
        }
        counter_log_poll(log, now, 0);
        uint64_t duration = counting->target->duration_ns;
        wait_for_signal(counting, launch,
                        MIN(interval_end, duration ? start + duration : UINT64_MAX) - now);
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

/* Running targets need a sampler's way of attaching; a child needs only the tally. */
static PmuTally *open_counters(Counting *counting, const Launch *launch, PmuSampler **sampler,
                               PmuTally **own, GError **error)
{
    const PmuPlan *plan = counting->options->plan;
    if (counting->target->events.kind == PMU_TARGET_CHILD) {
        *own = pmu_tally_new(plan, PMU_START_AT_EXEC);
        return pmu_tally_count_child(*own, launch_pid(launch), error) ? *own : NULL;
    }
    target_raise_descriptor_limit();
    *sampler = pmu_sampler_open(
        &(struct pmu_sampler_options){plan, counting->target->events, PMU_START_WHEN_TOLD}, error);
    if (!*sampler)
        return NULL;
    pmu_sampler_start(*sampler, NULL);
    return pmu_sampler_tally(*sampler);
}

static bool run_once(Counting *counting, bool is_first, struct command_exit *exit, GError **error)
{
    const struct counting_options *options = counting->options;
    g_autoptr(Launch) launch = NULL;
    signals_give_back(&counting->signals);
    if (counting->target->has_command && !(launch = launch_prepare(&options->target.launch, error)))
        return false;
    signals_take_over(&counting->signals);

    g_autoptr(PmuSampler) sampler = NULL;
    g_autoptr(PmuTally) own = NULL;
    PmuTally *tally = open_counters(counting, launch, &sampler, &own, error);
    if (!tally)
        return false;

    g_autoptr(CounterLog) log = counter_log_start(counting->writer, options->plan, tally);
    if (own)
        write_command(counting, launch, ETL_HOOK_PROCESS_START, ETL_NO_EXIT_STATUS);
    if (launch && !launch_start(launch, error))
        return false;

    g_autoptr(GError) misplaced = NULL;
    if (is_first && counting->file)
        trace_file_publish(counting->file, &misplaced);
    bool reaped = follow(counting, launch, log, exit);
    while (launch && !reaped && !launch_reap(launch, exit))
        wait_for_signal(counting, launch, POLL_INTERVAL_NS);
    exit->interrupted_from_terminal = counting->signals.interrupted_from_terminal;
    if (own)
        write_command(counting, launch, ETL_HOOK_PROCESS_END, exit->status);

    if (!misplaced)
        return true;
    g_propagate_error(error, g_steal_pointer(&misplaced));
    return false;
}

bool counting_run(const struct counting_options *options, struct counting_result *result,
                  GError **error)
{
    g_auto(Counting) counting = {options, target_open(&options->target, error), .fd = -1};
    *result = (struct counting_result){.trace_fd = -1};
    if (!counting.target || !open_trace(&counting, error))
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
