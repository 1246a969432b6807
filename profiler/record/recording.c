#include "profiler/record/recording.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "profiler/record/command_line.h"
#include "profiler/record/signals.h"
#include "profiler/record/trace_file.h"

#define PROGRESS_INTERVAL_NS UINT64_C(250000000)

typedef struct recording {
    const struct recording_options *options;
    const struct recording_observer *observer;
    Launch *launch;
    struct signals signals;
    int epoll_fd;
    PmuSampler *sampler;
    TraceFile *file;
    Recorder *recorder; /* NULL after a failed write */
    GError *write_error;
    uint64_t progress_time;
} Recording;

static void recording_clear(Recording *recording)
{
    g_clear_pointer(&recording->recorder, recorder_free);
    g_clear_pointer(&recording->sampler, pmu_sampler_free);
    g_clear_pointer(&recording->file, trace_file_free);
    g_clear_pointer(&recording->launch, launch_free);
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

/* Each CPU and each mapped file takes descriptors. The command keeps its own limit. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool open_events(Recording *recording, GError **error)
{
    raise_descriptor_limit();
    signals_take_over(&recording->signals);
    recording->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (recording->epoll_fd < 0 ||
        epoll_ctl(recording->epoll_fd, EPOLL_CTL_ADD, recording->signals.fd,
                  &(struct epoll_event){.events = EPOLLIN}) < 0) {
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED,
                    "cannot get a file descriptor: %s. Raise `ulimit -n`.", g_strerror(EMFILE));
        return false;
    }

    struct pmu_sampler_options sampling = {recording->options->plan, launch_pid(recording->launch),
                                           PMU_START_AT_EXEC, .switches = true};
    recording->sampler = pmu_sampler_open(&sampling, error);
    if (!recording->sampler)
        return false;

    const struct pmu_sampler_facts *facts = pmu_sampler_facts(recording->sampler);
    if (facts->ring_bytes < facts->wanted_ring_bytes)
        note(recording,
             "the locked-memory limit shrank the rings to %zu KB a CPU, from %zu KB.\n"
             "Should samples be lost, raise `ulimit -l`.",
             facts->ring_bytes / 1024, facts->wanted_ring_bytes / 1024);
    return true;
}

static bool start(Recording *recording, GError **error)
{
    const struct recording_options *options = recording->options;
    recording->file = trace_file_create(options->path, error);
    if (!recording->file)
        return false;

    g_autofree char *command_line = command_line_join(options->launch.argv);
    struct recorder_options what = {
        {options->plan, command_line, launch_pid(recording->launch), options->compress},
        launch_uid(recording->launch)};
    recording->recorder = recorder_new(&what, recording->sampler, trace_file_fd(recording->file),
                                       recording->epoll_fd, error);
    if (!recording->recorder) {
        g_prefix_error(error, "cannot write '%s': ", options->path);
        return false;
    }
    if (!launch_start(recording->launch, error))
        return false;

    g_autoptr(GError) misplaced = NULL;
    if (!trace_file_publish(recording->file, &misplaced))
        note(recording, "%s", misplaced->message);
    return true;
}

static void stop_after_failed_write(Recording *recording, bool command_ended)
{
    hide_progress(recording);
    if (!command_ended)
        note(recording, "cannot write '%s': %s. Recording has stopped; the command goes on.",
             trace_file_path(recording->file), recording->write_error->message);
    g_clear_pointer(&recording->recorder, recorder_free);
    g_clear_pointer(&recording->sampler, pmu_sampler_free);
}

/* Waits for something to do, and does it. False if the user asked for an end. */
static bool take_turn(Recording *recording, bool command_ended)
{
    struct epoll_event ready[64];
    epoll_wait(recording->epoll_fd, ready, G_N_ELEMENTS(ready),
               recording->recorder ? recorder_patience_ms(recording->recorder) : -1);

    struct signal_news news =
        signals_dispatch(&recording->signals, command_ended ? 0 : launch_pid(recording->launch));
    if (recording->recorder && !recorder_work(recording->recorder, &recording->write_error))
        stop_after_failed_write(recording, command_ended);
    if (news.asked_to_suspend) {
        hide_progress(recording);
        signals_suspend();
    }

    if (recording->recorder && pmu_now() - recording->progress_time >= PROGRESS_INTERVAL_NS) {
        struct recorder_progress progress = recorder_progress(recording->recorder);
        recording->observer->progress(recording->observer->context, &progress, command_ended);
        recording->progress_time = pmu_now();
    }
    return !news.asked_to_end;
}

static void finish(Recording *recording, struct recording_result *result)
{
    /* The Ctrl-C that ended the command must not also cut the naming short. */
    signals_dispatch(&recording->signals, 0);
    recorder_stop(recording->recorder, &result->exit);
    while (recording->recorder && recorder_progress(recording->recorder).naming &&
           take_turn(recording, true))
        continue;

    if (recording->recorder && recorder_finish(recording->recorder, &recording->write_error))
        result->totals = recorder_progress(recording->recorder);
}

bool recording_run(const struct recording_options *options,
                   const struct recording_observer *observer, struct recording_result *result,
                   GError **error)
{
    g_auto(Recording) recording = {.options = options,
                                   .observer = observer,

                                   .epoll_fd = -1};
    *result = (struct recording_result){0};
    recording.launch = launch_prepare(&options->launch, error);
    if (!recording.launch || !open_events(&recording, error) || !start(&recording, error))
        return false;

    recording.progress_time = pmu_now();
    while (!launch_reap(recording.launch, &result->exit))
        take_turn(&recording, false);
    if (recording.recorder)
        finish(&recording, result);
    hide_progress(&recording);

    result->exit.interrupted_from_terminal = recording.signals.interrupted_from_terminal;
    result->path = g_strdup(trace_file_path(recording.file));
    if (recording.write_error)
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED,
                    "'%s' is unfinished: %s.\nIt can be read up to where writing failed. "
                    "The command exited with status %d.",
                    result->path, recording.write_error->message, result->exit.status);
    return !recording.write_error;
}
