#include "profiler/analysis/compare/compare.h"
#include "profiler/analysis/compare/gate.h"
#include "profiler/analysis/views/choice.h"
#include "profiler/cli/cli.h"
#include "profiler/cli/destination.h"
#include "profiler/cli/input.h"
#include "profiler/output/export/comparison_json.h"
#include "profiler/output/page/page.h"
#include "profiler/output/text/comparison_text.h"

enum {
    DEFAULT_FUNCTIONS = 15
};

static bool parse_percent(const char *text, double *fraction)
{
    char *rest;
    *fraction = g_ascii_strtod(text, &rest) / 100;
    return rest != text && *fraction >= 0 && *fraction < 1e6 && (!*rest || g_str_equal(rest, "%"));
}

/* False after a usage error. */
static bool has_metrics(const struct command *command, const Comparison *comparison,
                        char *const *names)
{
    while (*names && comparison_metric(comparison, *names))
        names++;
    if (!*names)
        return true;
    g_autoptr(GString) known = g_string_new(NULL);
    for (guint i = 0; i < comparison->metrics->len; i++)
        g_string_append_printf(known, "%s%s", i ? ", " : "",
                               ((const struct compared_row *)comparison->metrics->pdata[i])->name);
    cli_usage_error(command, "these runs have no metric '%s'; choose from %s", *names, known->str);
    return false;
}

static int gate(const Comparison *comparison, char *const *metrics, double threshold)
{
    static const int statuses[] = {[GATE_PASSED] = EXIT_DONE,
                                   [GATE_CANNOT_JUDGE] = EXIT_FAILED,
                                   [GATE_WORSE] = EXIT_PROBLEM_FOUND};
    g_autoptr(GPtrArray) remarks = g_ptr_array_new_with_free_func(g_free);
    enum gate_outcome outcome = gate_judge(comparison, metrics, threshold, remarks);
    for (guint i = 0; i < remarks->len; i++)
        cli_say("%s", (const char *)remarks->pdata[i]);
    return statuses[outcome];
}

static int write_page(const Comparison *comparison, const struct choice *choice, const char *path)
{
    struct etl_access access =
        ((const Profile *)comparison_side(comparison, 0)->profiles->pdata[0])->file.access;
    for (guint side = 0; side < comparison->sides->len; side++) {
        const GPtrArray *profiles = comparison_side(comparison, side)->profiles;
        for (guint i = 0; i < profiles->len; i++)
            access =
                destination_stricter(access, ((const Profile *)profiles->pdata[i])->file.access);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) page = page_of_comparison(comparison, choice, &error);
    return page ? destination_write(path, access, destination_put_bytes, page) : cli_fail(error);
}

static int run(const struct command *command, char **argv)
{
    g_autofree char *fail_above = NULL;
    g_auto(GStrv) metric_lists = NULL;
    g_auto(GStrv) allow = NULL;
    g_autofree char *limit_text = NULL;
    gboolean as_json = false;
    g_autofree char *page_path = NULL;
    const GOptionEntry options[] = {
        {"fail-above", 0, 0, G_OPTION_ARG_FILENAME, &fail_above,
         "Exit with 3 if a side is higher by more than this, and with 1 if that cannot be judged",
         "PERCENT"},
        {"metric", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &metric_lists,
         "What --fail-above judges (default: cpu_time_s)", "NAME,..."},
        {"allow", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &allow, ALLOW_HELP, "CODE,..."},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &limit_text,
         "At most this many functions in text; 0 for all (default: 15)", "N"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &page_path,
         "Write a page with the table and a differential flame graph", "OUT"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    g_auto(Input) input = {0};
    guint64 limit = DEFAULT_FUNCTIONS;
    double threshold = 0;
    if (!input_parse(&input, command, options, INPUT_SELECTION_OF_MANY, argv) ||
        !cli_number(command, "--limit", limit_text, 0, G_MAXINT, &limit))
        return EXIT_USAGE;
    if (fail_above && !parse_percent(fail_above, &threshold))
        return cli_usage_error(command, "--fail-above takes a percentage, such as 5, not '%s'",
                               fail_above);
    g_auto(GStrv) metrics =
        cli_split_lists(metric_lists ? metric_lists : (char *[]){"cpu_time_s", NULL});
    if (metric_lists && (!fail_above || !*metrics))
        return cli_usage_error(command, "--metric takes the names of what --fail-above judges");
    g_auto(GStrv) allowed = input_allowed_codes(command, allow);
    if (!allowed)
        return EXIT_USAGE;
    if (page_path && as_json)
        return cli_usage_error(command, "give only one of --json and --html");
    if (page_path && trace_input_is_recording(page_path))
        return cli_usage_error(
            command, "'%s' is a trace; --html takes the name of the page to write", page_path);
    if (g_strv_length(input.files) < 2)
        return cli_usage_error(command, "name at least two sides, each FILE or FILE,FILE,...");

    g_autoptr(GError) error = NULL;
    g_autoptr(Comparison) comparison =
        compare_traces(input.files, trace_input_load, &input.choice, allowed, &error);
    if (!comparison)
        return cli_fail(error);
    if (!has_metrics(command, comparison, metrics))
        return EXIT_USAGE;

    struct terminal terminal = terminal_of(stdout);
    int status = EXIT_DONE;
    if (page_path)
        status = write_page(comparison, &input.choice, page_path);
    else if (as_json)
        comparison_json_print(stdout, comparison);
    else
        comparison_text_print(&terminal, comparison, limit ? limit : SIZE_MAX);
    status = cli_finish(status);
    if (fail_above && comparison->selection) {
        cli_say("--fail-above cannot judge a selection, since most metrics are known only for "
                "whole runs.\n"
                "Leave the selection out, or measure that process alone.");
        return EXIT_FAILED;
    }
    return status == EXIT_DONE && fail_above ? gate(comparison, metrics, threshold) : status;
}

const struct command command_compare = {
    "compare",
    "SIDE SIDE...",
    "Set traces or counts side by side; the first side is the baseline.",
    "  truecycle compare penryn.etl skylake.etl\n"
    "  truecycle compare old1.etl,old2.etl,old3.etl new1.etl,new2.etl,new3.etl --fail-above 5\n",
    run,
};
