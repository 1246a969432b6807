#include "pmu/resolve.h"
#include "profiler/cli/events.h"
#include "profiler/cli/input.h"
#include "profiler/cli/record_progress.h"
#include "profiler/cli/target.h"

#define DEFAULT_EVENTS "cycles,instructions,ref-cycles"

enum {
    DEFAULT_HZ = 997, /* a prime, so that it does not fall into step with the program */
    MAX_HZ = 100000,  /* the kernel's timer fires at most every 10 us */
    ETL_TICK_NS = 100,
    SHORTEST_KEEP_NS = 100000000,
    SMALLEST_SIZE = 64 << 10,
};

#define NS_PER_SECOND UINT64_C(1000000000)

static bool choose_period(const struct command *command, const char *rate_text,
                          const char *period_text, uint64_t *period_ns)
{
    guint64 rate = DEFAULT_HZ;
    if (rate_text && period_text) {
        cli_usage_error(command, "-F and -c both set the rate; give one of them");
        return false;
    }
    if (!cli_number(command, "-F", rate_text, 1, MAX_HZ, &rate))
        return false;
    guint64 period = NS_PER_SECOND / rate;
    if (!cli_number(command, "-c", period_text, NS_PER_SECOND / MAX_HZ, NS_PER_SECOND, &period))
        return false;
    *period_ns = period;
    return true;
}

/* The timer is always sampled, so a clock among the events only gives it its settings. */
static void settle_sources(struct pmu_plan_request *request, GArray *events, uint64_t event_period)
{
    for (guint i = events->len; i-- > 0;) {
        struct pmu_event *event = &g_array_index(events, struct pmu_event, i);
        if (!event->period)
            event->period = event_period;
        if (event->role != PMU_ROLE_CLOCK)
            continue;
        if (event->period)
            request->timer_period_ns = MAX(event->period, NS_PER_SECOND / MAX_HZ);
        if (event->stacks != PMU_UNSAID)
            request->timer_stacks = event->stacks == PMU_YES;
        g_array_remove_index(events, i);
    }
    request->timer_period_ns =
        (request->timer_period_ns + ETL_TICK_NS / 2) / ETL_TICK_NS * ETL_TICK_NS;
}

static int record(const struct recording_options *options, bool quiet)
{
    struct record_progress progress = {
        .quiet = quiet, .plan = options->plan, .keep_ns = options->keep_ns};
    struct recording_observer observer = record_progress_observer(&progress);
    struct recording_result result;
    g_autoptr(GError) error = NULL;

    bool recorded = recording_run(options, &observer, &result, &error);
    if (recorded)
        record_progress_conclude(&progress, &result);
    g_free(result.path);
    return recorded ? events_exit_like(&result.exit) : events_fail(error);
}

static int run(const struct command *command, char **argv)
{
    g_autofree char *output = NULL;
    g_autofree char *rate = NULL;
    g_autofree char *period = NULL;
    g_autofree char *backend_name = NULL;
    g_auto(GStrv) lists = NULL;
    g_autofree char *call_graph = NULL;
    gboolean no_stacks = false;
    g_autofree char *keep = NULL;
    g_autofree char *max_size = NULL;
    gboolean waits = false;
    gboolean faults = false;
    gboolean plain = false;
    gboolean quiet = false;
    gboolean ignored = false;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The trace to write (default: " DEFAULT_TRACE ")", "FILE"},
        {"freq", 'F', 0, G_OPTION_ARG_FILENAME, &rate,
         "Timer samples a second of CPU time (default: 997)", "HZ"},
        {"event", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &lists, EVENTS_HELP, "EVENT,..."},
        {"count", 'c', 0, G_OPTION_ARG_FILENAME, &period,
         "The period of those events, or else of the timer in nanoseconds", "PERIOD"},
        {"no-stacks", 0, 0, G_OPTION_ARG_NONE, &no_stacks, "Record only the innermost address",
         NULL},
        {"waits", 0, 0, G_OPTION_ARG_NONE, &waits,
         "Also why threads are off the CPU, and who wakes them", NULL},
        {"faults", 0, 0, G_OPTION_ARG_NONE, &faults, "Also major page faults, with their files",
         NULL},
        {"keep", 0, 0, G_OPTION_ARG_FILENAME, &keep,
         "Write only this last stretch: at the end, and at each SIGUSR1", "T"},
        {"max-size", 0, 0, G_OPTION_ARG_FILENAME, &max_size,
         "End the recording at this size, such as 500M", "SIZE"},
        {"plain", 0, 0, G_OPTION_ARG_NONE, &plain,
         "Do not compress, for readers that cannot expand", NULL},
        {"backend", 0, 0, G_OPTION_ARG_FILENAME, &backend_name, BACKEND_HELP, "NAME"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "No status line and no summary", NULL},
        /* perf's habits. Stacks are on anyway. */
        {"stacks", 'g', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &ignored, NULL, NULL},
        {"call-graph", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &call_graph, NULL, NULL},
        {0},
    };
    g_auto(TargetArguments) target = {0};
    if (!target_arguments_parse(&target, command, entries, argv))
        return EXIT_USAGE;
    struct pmu_plan_request request = {
        .timer_stacks = !no_stacks, .event_stacks = !no_stacks, .waits = waits, .faults = faults};
    struct recording_options options = {target.options, NULL, output ? output : DEFAULT_TRACE,
                                        !plain};
    struct pmu_backend backend;
    guint64 event_period = 0;
    if (!choose_period(command, rate, lists ? NULL : period, &request.timer_period_ns) ||
        !cli_number(command, "-c", lists ? period : NULL, 1, PMU_MAX_PERIOD, &event_period) ||
        !cli_time(command, "--keep", keep, SHORTEST_KEEP_NS, &options.keep_ns) ||
        !cli_size(command, "--max-size", max_size, SMALLEST_SIZE, &options.most_bytes) ||
        !cli_backend(command, backend_name, &backend))
        return EXIT_USAGE;

    g_autoptr(GArray) events = pmu_events_new();
    int status = events_resolve(command, &backend, lists, DEFAULT_EVENTS, events);
    if (status)
        return target_arguments_status(&target, status);
    settle_sources(&request, events, event_period);
    request.events = events;

    g_autoptr(GError) error = NULL;
    g_autoptr(PmuPlan) plan = pmu_plan_new(&backend, &request, &error);
    options.plan = plan;
    return target_arguments_status(&target, plan ? record(&options, quiet) : events_fail(error));
}

const struct command command_record = {
    "record",
    TARGET_SYNOPSIS,
    "Sample a command with all its threads and children, or what runs already.",
    "  truecycle record -- ./server --port 8080\n"
    "  truecycle record -F 9973 -o build.etl -- make -j8\n"
    "  truecycle record --waits -- ./server\n"
    "  truecycle record --keep 30s -p 4711\n"
    "  truecycle record -e cycles,cache-misses:period=10007 -- ./solver\n"
    "  truecycle record -p \"$(pidof nginx)\" --duration 30s\n"
    "  sudo truecycle record --user \"$USER\" -- python3 job.py\n",
    run,
};
