#include "profiler/record/replay/replay.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "profiler/record/replay/replay_source.h"
#include "profiler/record/trace_keeper.h"

enum {
    LONGEST_SLEEP_MS = 1000
};

static bool convert(TraceKeeper *keeper, const EventSource *source, int epoll_fd, GError **error)
{
    while (!replay_source_is_over(source))
        if (!trace_keeper_work(keeper, error))
            return false;
    trace_keeper_stop(keeper, NULL, false);
    while (trace_keeper_progress(keeper).naming) {
        epoll_wait(epoll_fd, &(struct epoll_event){0}, 1, LONGEST_SLEEP_MS);
        if (!trace_keeper_work(keeper, error))
            return false;
    }
    return trace_keeper_finish(keeper, error);
}

static bool write_trace(const struct replay_options *options, const ReplayPlan *plan,
                        EventSource *source, GError **error)
{
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    struct trace_keeper_options what = {
        .events = {.preamble = replay_plan_preamble(plan), .source = source, .epoll_fd = epoll_fd},
        .compress = options->compress};
    TraceKeeper *keeper = trace_keeper_new(&what, options->trace_fd, error);
    bool is_written = keeper && convert(keeper, source, epoll_fd, error);
    g_clear_pointer(&keeper, trace_keeper_free);
    close(epoll_fd);
    if (!is_written)
        g_prefix_error(error, "cannot be converted, as its trace cannot be written: ");
    return is_written;
}

bool replay_run(const struct replay_options *options, GError **error)
{
    g_autoptr(PerfFile) file = perf_file_open(options->perf_fd, error);
    g_autoptr(PerfSurvey) survey = file ? perf_survey_new(file, error) : NULL;
    g_autoptr(ReplayPlan) plan = survey ? replay_plan_new(file, survey, error) : NULL;
    if (!plan)
        return false;
    proc_raise_descriptor_limit();
    EventSource *source = replay_source_open(plan, options->symbol_paths);
    bool is_done = write_trace(options, plan, source, error) && replay_source_check(source, error);
    event_source_free(source);
    return is_done;
}
