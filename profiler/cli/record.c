#include <stdio.h>
#include <unistd.h>

#include "base/readable.h"
#include "base/time_units.h"
#include "profiler/cli/event_options.h"
#include "profiler/cli/input.h"
#include "profiler/cli/record_plan.h"
#include "profiler/cli/record_progress.h"
#include "profiler/cli/record_windows.h"

enum {
    SHORTEST_KEEP_NS = 100 * MS,
    SMALLEST_SIZE = 64 << 10,
};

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
    g_auto(RecordPlan) plan = {0};
    g_auto(RecordWindows) windows = {0};
    if (!record_options_parse(&given, command, argv))
        return EXIT_USAGE;
    int status = record_plan_prepare(&plan, command, &given);
    if (status)
        return target_arguments_status(&given.target, status);
    struct recording_options options = {given.target.options,
                                        .path = given.output ? given.output : DEFAULT_TRACE,
                                        .compress = !given.plain};
    if (!cli_time(command, "--delay", given.delay, 0, &options.delay_ns) ||
        !cli_time(command, "--keep", given.keep, SHORTEST_KEEP_NS, &options.keep_ns) ||
        !cli_size(command, "--max-size", given.max_size, SMALLEST_SIZE, &options.most_bytes) ||
        !record_windows_parse(&windows, command, &given))
        return EXIT_USAGE;
    if (given.dry_run) {
        g_autofree char *line = record_options_command_line(&given);
        puts(line);
        return cli_finish(EXIT_DONE);
    }

    status = record_plan_make(&plan, &given);
    options.plan = plan.plan;
    if (status == 0)
        status = given.every ? record_windows_run(&windows, &given, options)
                             : record(&options, given.quiet);
    return target_arguments_status(&given.target, status);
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
    "  sudo truecycle record -a --every 1m --retain 1440 --push https://collector:4318\n"
    "  truecycle record -e cycles,cache-misses:period=10007 -- ./solver\n"
    "  truecycle record -p \"$(pidof nginx)\" --duration 30s\n"
    "  sudo truecycle record --user \"$USER\" -- python3 job.py\n",
    run,
};
