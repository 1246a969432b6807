#include <unistd.h>

#include "base/time_units.h"
#include "pmu/events/resolve.h"
#include "pmu/events/topdown.h"
#include "profiler/analysis/findings/findings.h"
#include "profiler/analysis/load/load.h"
#include "profiler/analysis/tables/tables.h"
#include "profiler/cli/event_options.h"
#include "profiler/cli/target_arguments.h"
#include "profiler/output/export/json.h"
#include "profiler/output/text/text_core_types.h"
#include "profiler/output/text/text_interval.h"
#include "profiler/output/text/text_summary.h"
#include "profiler/output/text/text_table.h"
#include "profiler/record/stat_runs.h"

/* What is divided by what shares a group, and so the same stretches of time. */
#define MAIN_EVENTS "task-clock,{cycles,ref-cycles,instructions},"
#define SOFTWARE_EVENTS "context-switches,page-faults"
#define DEFAULT_EVENTS                                                                             \
    MAIN_EVENTS "{cache-references,cache-misses},{branches,branch-misses}," SOFTWARE_EVENTS

enum {
    MAX_RUNS = 100000,
    SHORTEST_INTERVAL_NS = 10 * MS,
};

static void print_interval(const PmuPlan *plan, uint64_t elapsed_ns,
                           const struct pmu_totals *before, const struct pmu_totals *after,
                           bool is_first)
{
    text_interval_print(stderr, plan, elapsed_ns, before, after, is_first);
}

static bool print_counts(int trace_fd, bool as_json, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", trace_fd);
    g_autoptr(Profile) profile = load_profile(path, NULL, error);
    if (!profile)
        return false;

    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    g_autoptr(Table) rows = table_of_counters(profile, NULL);
    struct terminal terminal = terminal_of(stderr);
    if (as_json) {
        json_print_report(stdout, profile, assessment, "counters", rows);
        return true;
    }
    fputc('\n', stderr);
    text_summary_print(&terminal, profile, assessment);
    fputc('\n', stderr);
    text_table_print(&terminal, rows, SIZE_MAX);
    text_core_types_print(&terminal, profile);
    return true;
}

static int count(const struct stat_runs_options *options, bool as_json)
{
    struct stat_runs_result result;
    g_autoptr(GError) error = NULL;
    if (!stat_runs_perform(options, &result, &error))
        return event_options_fail(error);

    g_autofree char *path = result.path;
    if (result.runs > 0) {
        bool printed = print_counts(result.trace_fd, as_json, &error);
        close(result.trace_fd);
        if (!printed)
            return event_options_fail(error);
    }
    if (result.input_is_used_up)
        cli_say("cannot run the command again: it has read from standard input, which cannot be "
                "rewound.\nSave the input to a file, and give that with `< FILE`.");
    else if (result.runs == 0)
        cli_say("nothing was counted: a warm-up run ended with status %d", result.exit.status);
    else if (result.runs < options->runs)
        cli_say("stopped after run %u of %u, which ended with status %d", result.runs,
                options->runs, result.exit.status);
    if (path)
        cli_say("wrote %s", path);
    return cli_finish(EXIT_DONE) == EXIT_DONE && !result.input_is_used_up
               ? event_options_exit_like(&result.exit)
               : EXIT_OUR_FAILURE;
}

static int run(const struct command *command, char **argv)
{
    g_auto(GStrv) lists = NULL;
    g_autofree char *output = NULL;
    g_autofree char *runs_text = NULL;
    g_autofree char *warmups_text = NULL;
    g_autofree char *interval_text = NULL;
    g_autofree char *backend_name = NULL;
    gboolean as_json = false;
    gboolean topdown = false;
    const GOptionEntry entries[] = {
        {"event", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &lists, EVENTS_HELP, "EVENT,..."},
        {"topdown", 0, 0, G_OPTION_ARG_NONE, &topdown,
         "Say why the CPI is high: retiring, bad speculation, front end or back end", NULL},
        {"repeat", 'r', 0, G_OPTION_ARG_FILENAME, &runs_text,
         "Run this often, for means and confidence intervals", "RUNS"},
        {"warmup", 0, 0, G_OPTION_ARG_FILENAME, &warmups_text,
         "First run the command this often without counting", "RUNS"},
        {"interval", 'I', 0, G_OPTION_ARG_FILENAME, &interval_text,
         "Print a line this often, such as 100ms or 1s", "T"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Keep the counts as a trace, for compare", "FILE"},
        {"backend", 0, 0, G_OPTION_ARG_FILENAME, &backend_name, RECORDING_BACKEND_HELP, "NAME"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json,
         "Print JSON, and send the command's output to standard error", NULL},
        {0},
    };
    g_auto(TargetArguments) target = {0};
    if (!target_arguments_parse(&target, command, entries, argv))
        return EXIT_USAGE;
    if (warmups_text && !target.words[0])
        return cli_usage_error(command, "--warmup needs a command to run");
    guint64 runs = 1;
    guint64 warmups = 0;
    struct stat_runs_options options = {target.options, .path = output,
                                        .on_interval = print_interval};
    struct pmu_backend backend;
    if (!cli_number(command, "-r", runs_text, 1, MAX_RUNS, &runs) ||
        !cli_number(command, "--warmup", warmups_text, 0, MAX_RUNS, &warmups) ||
        !cli_time(command, "-I", interval_text, SHORTEST_INTERVAL_NS, &options.interval_ns) ||
        !cli_backend(command, backend_name, &backend))
        return EXIT_USAGE;

    g_autoptr(GArray) events = pmu_events_new();
    int status = event_options_resolve(
        command, &backend, lists, topdown ? MAIN_EVENTS SOFTWARE_EVENTS : DEFAULT_EVENTS, events);
    if (status)
        return target_arguments_status(&target, status);
    g_autoptr(GError) error = NULL;
    if (topdown && !pmu_topdown_add(&backend.machine, target.all, events, &error))
        return cli_usage_error(command, "%s", error->message);
    g_autoptr(PmuPlan) plan = event_options_plan(
        &backend, backend_name, &(struct pmu_plan_request){events}, &options.target, &error);
    options.plan = plan;
    options.runs = (unsigned)runs;
    options.warmups = (unsigned)warmups;
    options.target.launch.output_to_stderr = as_json;
    return target_arguments_status(&target,
                                   plan ? count(&options, as_json) : event_options_fail(error));
}

const struct command command_stat = {
    "stat",
    TARGET_SYNOPSIS,
    "Count events, without sampling.",
    "  truecycle stat -- ./solver input.txt\n"
    "  truecycle stat --warmup 1 -r 10 -o before.etl -- ./solver input.txt\n"
    "  truecycle stat --topdown -- ./solver input.txt\n"
    "  truecycle stat -I 1s -e cycles,instructions -- make -j8\n",
    run,
};
