#include "profiler/analysis/figures.h"
#include "profiler/cli/cli.h"
#include "profiler/cli/destination.h"
#include "profiler/cli/input.h"
#include "profiler/output/comparison.h"
#include "profiler/output/page.h"

enum {
    DEFAULT_FUNCTIONS = 15
};

static bool parse_percent(const char *text, double *fraction)
{
    char *rest;
    *fraction = g_ascii_strtod(text, &rest) / 100;
    return rest != text && *fraction >= 0 && *fraction < 1e6 && (!*rest || g_str_equal(rest, "%"));
}

static int gate(const Comparison *comparison, double allowed)
{
    const struct compared_row *time = comparison_metric(comparison, "cpu_time_s");
    int status = EXIT_DONE;
    if (comparison->statuses_differ) {
        cli_say("--fail-above cannot judge runs that ended with different statuses");
        return EXIT_FAILED;
    }
    for (guint i = 1; i < comparison->sides->len; i++) {
        const struct compared_value *value = &time->values[i];
        const char *label = comparison_side(comparison, i)->label;
        if (value->change == CHANGE_NOT_COMPARABLE || value->ratio < 0) {
            cli_say("--fail-above cannot judge %s: a side has no CPU time", label);
            return EXIT_FAILED;
        }
        if (value->ratio <= 1 + allowed)
            continue;
        if (value->change == CHANGE_HIGHER)
            status = EXIT_PROBLEM_FOUND;
        cli_say("the CPU time of %s is %s higher%s", label, figure_share(value->ratio - 1).text,
                value->change == CHANGE_HIGHER
                    ? ""
                    : ", but with these runs that cannot be told from noise, so it does not fail");
    }
    return status;
}

static int write_page(const Comparison *comparison, const struct choice *choice, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) page = page_of_comparison(comparison, choice, &error);
    return page ? destination_write(path, destination_put_bytes, page) : cli_fail(error);
}

static int run(const struct command *command, char **argv)
{
    g_autofree char *fail_above = NULL;
    g_autofree char *limit_text = NULL;
    gboolean as_json = false;
    g_autofree char *page_path = NULL;
    const GOptionEntry options[] = {
        {"fail-above", 0, 0, G_OPTION_ARG_FILENAME, &fail_above,
         "Exit with 3 if CPU time grew significantly, by more than this", "PERCENT"},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &limit_text,
         "At most this many functions in text; 0 for all (default: 15)", "N"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &page_path,
         "Write a page with the table and a differential flame graph", "OUT"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    g_auto(Input) input = {0};
    guint64 limit = DEFAULT_FUNCTIONS;
    double allowed = 0;
    if (!input_parse(&input, command, options, INPUT_SELECTION_OF_MANY, argv) ||
        !cli_number(command, "--limit", limit_text, 0, G_MAXINT, &limit))
        return EXIT_USAGE;
    if (fail_above && !parse_percent(fail_above, &allowed))
        return cli_usage_error(command, "--fail-above takes a percentage, such as 5, not '%s'",
                               fail_above);
    if (page_path && as_json)
        return cli_usage_error(command, "give only one of --json and --html");
    if (page_path && etl_file_is_trace(page_path))
        return cli_usage_error(
            command, "'%s' is a trace; --html takes the name of the page to write", page_path);
    if (g_strv_length(input.files) < 2)
        return cli_usage_error(command, "name at least two sides, each FILE or FILE,FILE,...");

    g_autoptr(GError) error = NULL;
    g_autoptr(Comparison) comparison = comparison_new(input.files, &input.choice, &error);
    if (!comparison)
        return cli_fail(error);

    struct terminal terminal = terminal_of(stdout);
    int status = EXIT_DONE;
    if (page_path)
        status = write_page(comparison, &input.choice, page_path);
    else if (as_json)
        comparison_print_json(stdout, comparison);
    else
        comparison_print_text(&terminal, comparison, limit ? limit : SIZE_MAX);
    status = cli_finish(status);
    return status == EXIT_DONE && fail_above ? gate(comparison, allowed) : status;
}

const struct command command_compare = {
    "compare",
    "SIDE SIDE...",
    "Set traces or counts side by side; the first side is the baseline.",
    "  truecycle compare penryn.etl skylake.etl\n"
    "  truecycle compare old1.etl,old2.etl,old3.etl new1.etl,new2.etl,new3.etl --fail-above 5\n",
    run,
};
