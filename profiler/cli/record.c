#include "profiler/cli/input.h"
#include "profiler/cli/record_progress.h"
#include "profiler/record/signals.h"

enum {
    DEFAULT_HZ = 997, /* a prime, so that it does not fall into step with the program */
    MAX_HZ = 100000,  /* the kernel's timer fires at most every 10 us */
    ETL_TICK_NS = 100,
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
    *period_ns = (period + ETL_TICK_NS / 2) / ETL_TICK_NS * ETL_TICK_NS;
    return true;
}

static int failure_status(const GError *error)
{
    cli_fail(error);
    if (g_error_matches(error, RECORD_ERROR, RECORD_ERROR_NOT_FOUND))
        return EXIT_NOT_FOUND;
    return g_error_matches(error, RECORD_ERROR, RECORD_ERROR_NOT_EXECUTABLE) ? EXIT_NOT_EXECUTABLE
                                                                             : EXIT_OUR_FAILURE;
}

static int record(const struct recording_options *options, bool quiet)
{
    struct record_progress progress = {.quiet = quiet};
    struct recording_observer observer = record_progress_observer(&progress);
    struct recording_result result;
    g_autoptr(GError) error = NULL;

    bool recorded = recording_run(options, &observer, &result, &error);
    if (recorded)
        record_progress_conclude(&progress, &result);
    g_free(result.path);
    if (!recorded)
        return failure_status(error);
    if (result.interrupted_from_terminal && result.exit.signal == SIGINT)
        signals_die_interrupted();
    return result.exit.status;
}

static int run(const struct command *command, char **argv)
{
    g_autofree char *output = NULL;
    g_autofree char *rate = NULL;
    g_autofree char *period = NULL;
    g_autofree char *user = NULL;
    g_autofree char *backend = NULL;
    g_autofree char *call_graph = NULL;
    gboolean no_stacks = false;
    gboolean plain = false;
    gboolean quiet = false;
    gboolean ignored = false;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The trace to write (default: " DEFAULT_TRACE ")", "FILE"},
        {"freq", 'F', 0, G_OPTION_ARG_FILENAME, &rate,
         "Timer samples a second of CPU time (default: 997)", "HZ"},
        {"count", 'c', 0, G_OPTION_ARG_FILENAME, &period, "The same as a period, in nanoseconds",
         "PERIOD"},
        {"no-stacks", 0, 0, G_OPTION_ARG_NONE, &no_stacks, "Record only the innermost address",
         NULL},
        {"plain", 0, 0, G_OPTION_ARG_NONE, &plain,
         "Do not compress, for readers that cannot expand", NULL},
        {"user", 0, 0, G_OPTION_ARG_FILENAME, &user, "Run the command as this user (needs root)",
         "NAME"},
        {"backend", 0, 0, G_OPTION_ARG_FILENAME, &backend, "Where events come from (default: perf)",
         "NAME"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "No status line and no summary", NULL},
        /* perf's habits. Stacks are on anyway. */
        {"stacks", 'g', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &ignored, NULL, NULL},
        {"call-graph", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &call_graph, NULL, NULL},
        {0},
    };
    g_auto(GStrv) words = cli_parse(command, &(struct cli_syntax){entries, NULL, true}, argv);
    struct recording_options options = {words, output ? output : DEFAULT_TRACE, user, !plain,
                                        .sampling = {.stacks = !no_stacks}};
    if (!words || !choose_period(command, rate, period, &options.sampling.timer_period_ns))
        return EXIT_USAGE;
    if (!words[0])
        return cli_usage_error(command,
                               "name a command to record, as in `truecycle record -- make`");

    g_autoptr(GError) error = NULL;
    options.sampling.backend = pmu_backend_find(backend ? backend : "perf", &error);
    if (!options.sampling.backend)
        return cli_usage_error(command, "%s", error->message);
    return record(&options, quiet);
}

const struct command command_record = {
    "record",
    "[--] COMMAND...",
    "Run a command, and sample it with all its threads and children.",
    "  truecycle record -- ./server --port 8080\n"
    "  truecycle record -F 9973 -o build.etl -- make -j8\n"
    "  sudo truecycle record --user \"$USER\" -- python3 job.py\n",
    run,
};
