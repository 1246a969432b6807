#include <stdio.h>
#include <unistd.h>

#include "base/readable.h"
#include "base/time_units.h"
#include "pmu/events/resolve.h"
#include "pmu/planning/periods.h"
#include "profiler/cli/event_options.h"
#include "profiler/cli/input.h"
#include "profiler/cli/record_options.h"
#include "profiler/cli/record_progress.h"
#include "profiler/record/target/python_target.h"

#define DEFAULT_EVENTS "cycles,instructions,ref-cycles"

enum {
    PYTHON_HZ = 499, /* each of its samples costs a context switch */
    MAX_HZ = 100000, /* the kernel's timer fires at most every 10 us */
    ETL_TICK_NS = 100,
    SHORTEST_KEEP_NS = 100 * MS,
    SMALLEST_SIZE = 64 << 10,
};

static guint64 default_rate(const struct pmu_machine *machine, const RecordOptions *given)
{
    bool takes_glances =
        !given->no_runtimes && !given->no_stacks && python_target_is_likely(&given->target.options);
    return MIN(pmu_default_timer_hz(machine), takes_glances ? PYTHON_HZ : MAX_HZ);
}

static bool choose_period(const struct command *command, guint64 rate, const char *rate_text,
                          const char *period_text, uint64_t *period_ns)
{
    if (rate_text && period_text) {
        cli_usage_error(command, "-F and -c both set the rate; give one of them");
        return false;
    }
    if (!cli_number(command, "-F", rate_text, 1, MAX_HZ, &rate))
        return false;
    guint64 period = SECOND / rate;
    if (!cli_number(command, "-c", period_text, SECOND / MAX_HZ, SECOND, &period))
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
        request->is_rate_chosen |= event->period != 0;
        if (event->period)
            request->timer_period_ns = MAX(event->period, SECOND / MAX_HZ);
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

    if (options->delay_ns && !quiet && isatty(STDERR_FILENO))
        cli_say("recording begins in %s.", readable_time(options->delay_ns).text);
    bool recorded = recording_run(options, &observer, &result, &error);
    if (recorded)
        record_progress_conclude(&progress, &result);
    g_free(result.path);
    return recorded ? event_options_exit_like(&result.exit) : event_options_fail(error);
}

static int run(const struct command *command, char **argv)
{
    g_auto(RecordOptions) given = {0};
    g_autoptr(GError) error = NULL;
    struct pmu_backend backend;
    if (!record_options_parse(&given, command, argv) ||
        !cli_backend(command, given.backend, &backend))
        return EXIT_USAGE;
    if (given.profile && !record_options_add_profile(&given, &backend.machine, &error))
        return cli_usage_error(command, "%s", error->message);

    struct pmu_plan_request request = {.timer_stacks = !given.no_stacks,
                                       .event_stacks = !given.no_stacks,
                                       .waits = given.waits,
                                       .faults = given.faults,
                                       .fixed_rate = given.fixed_rate,
                                       .reads_runtimes = !given.no_runtimes,
                                       .keeps_code = !given.no_code,
                                       .is_rate_chosen =
                                           given.rate || (given.period && !given.events)};
    struct recording_options options = {given.target.options, NULL,
                                        given.output ? given.output : DEFAULT_TRACE, !given.plain};
    guint64 event_period = 0;
    if (!choose_period(command, default_rate(&backend.machine, &given), given.rate,
                       given.events ? NULL : given.period, &request.timer_period_ns) ||
        !cli_number(command, "-c", given.events ? given.period : NULL, 1, PMU_MAX_PERIOD,
                    &event_period) ||
        !cli_time(command, "--delay", given.delay, 0, &options.delay_ns) ||
        !cli_time(command, "--keep", given.keep, SHORTEST_KEEP_NS, &options.keep_ns) ||
        !cli_size(command, "--max-size", given.max_size, SMALLEST_SIZE, &options.most_bytes))
        return EXIT_USAGE;
    g_autoptr(GArray) events = pmu_events_new();
    int status = event_options_resolve(command, &backend, given.events, DEFAULT_EVENTS, events);
    if (status)
        return target_arguments_status(&given.target, status);
    if (given.dry_run) {
        g_autofree char *line = record_options_command_line(&given);
        puts(line);
        return cli_finish(EXIT_DONE);
    }

    settle_sources(&request, events, event_period);
    request.events = events;
    g_autoptr(PmuPlan) plan =
        event_options_plan(&backend, given.backend, &request, &options.target, &error);
    options.plan = plan;
    return target_arguments_status(&given.target, plan ? record(&options, given.quiet)
                                                       : event_options_fail(error));
}

const struct command command_record = {
    "record",
    TARGET_SYNOPSIS,
    "Sample a command with all its threads and children, or what runs already.",
    "  truecycle record -- ./server --port 8080\n"
    "  truecycle record -F 9973 -o build.etl -- make -j8\n"
    "  truecycle record --waits -- ./server\n"
    "  truecycle record --delay 5s --duration 30s -- ./server\n"
    "  truecycle record --keep 30s -p 4711\n"
    "  truecycle record -e cycles,cache-misses:period=10007 -- ./solver\n"
    "  truecycle record -p \"$(pidof nginx)\" --duration 30s\n"
    "  sudo truecycle record --user \"$USER\" -- python3 job.py\n",
    run,
};
