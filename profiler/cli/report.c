#include "profiler/analysis/findings/findings.h"
#include "profiler/cli/input.h"
#include "profiler/output/export/json.h"
#include "profiler/output/text/text_report.h"

enum {
    DEFAULT_TEXT_ROWS = 25
};

static const struct view *choose_view(const struct command *command, const char *name,
                                      const char *function)
{
    const struct view *view = name ? view_find(name) : views;
    if (!view) {
        g_autoptr(GString) known = g_string_new(views->name);
        for (view = views + 1; view->name; view++)
            g_string_append_printf(known, ", %s", view->name);
        cli_usage_error(command, "there is no view '%s'; choose from %s", name, known->str);
    } else if (view->function_use == FUNCTION_REQUIRED && !function) {
        cli_usage_error(command, "--view %s needs --function NAME", view->name);
    } else if (view->function_use == FUNCTION_IGNORED && function) {
        cli_usage_error(command, "--view %s is not about a function", view->name);
    } else {
        return view;
    }
    return NULL;
}

/* "a, b or c", of those that make at least this much use of a function. */
static char *list_views(const char *after_first, enum function_use least)
{
    GString *list = g_string_append(g_string_new(views->name), after_first);
    gssize last_comma = 0;
    for (const struct view *view = views + 1; view->name; view++) {
        if (view->function_use >= least) {
            last_comma = (gssize)list->len;
            g_string_append_printf(list, ", %s", view->name);
        }
    }
    return g_string_free(g_string_insert(g_string_erase(list, last_comma, 1), last_comma, " or"),
                         false);
}

static int run(const struct command *command, char **argv)
{
    g_autofree char *view_name = NULL;
    g_autofree char *function = NULL;
    g_autofree char *limit_text = NULL;
    g_autofree char *sort = NULL;
    gboolean as_json = false;
    g_autofree char *view_help = list_views(" (default)", FUNCTION_IGNORED);
    g_autofree char *of_functions = list_views("", FUNCTION_OPTIONAL);
    g_autofree char *function_help =
        g_strdup_printf("The one to show in %s; a unique part will do", of_functions);
    const GOptionEntry options[] = {
        {"view", 0, 0, G_OPTION_ARG_FILENAME, &view_name, view_help, "VIEW"},
        {"function", 0, 0, G_OPTION_ARG_FILENAME, &function, function_help, "NAME"},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &limit_text,
         "At most this many rows; 0 for all (default: 25, in JSON all)", "N"},
        {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort,
         "Rank the functions by their self time (default) or their total", "self|total"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    g_auto(Input) input = {0};
    guint64 limit = 0;
    if (!input_parse(&input, command, options, INPUT_SELECTION, argv) ||
        !cli_number(command, "--limit", limit_text, 0, G_MAXINT, &limit))
        return EXIT_USAGE;
    const struct view *view = choose_view(command, view_name, function);
    if (!view)
        return EXIT_USAGE;
    if (sort && !g_str_equal(sort, "self") && !g_str_equal(sort, "total"))
        return cli_usage_error(command, "--sort takes self or total, not '%s'", sort);
    if (sort && !view->has_totals)
        return cli_usage_error(command, "--sort is only for --view %s", views->name);

    /* Text says how many rows it leaves out. A tree is pruned by weight instead. */
    bool is_tree = view->layout == VIEW_TREE;
    struct view_request request = {input.selection, function, as_json || is_tree ? limit : 0,
                                   limit_text && limit == 0, g_strcmp0(sort, "total") == 0};
    if (is_tree && limit_text && limit == 0)
        request.limit = G_MAXINT;
    if (!limit_text && !is_tree)
        limit = DEFAULT_TEXT_ROWS;

    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = input_load(&input, &error);
    if (profile && !view_name)
        view = view_default(profile);
    request.selection = input.selection;
    g_autoptr(Table) rows = profile ? view_build(view, profile, &request, &error) : NULL;
    if (!rows)
        return cli_fail(error);

    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    if (as_json)
        json_print_report(stdout, profile, assessment, view->name, rows);
    else
        text_report_print(profile, assessment, view, &request, rows, limit ? limit : SIZE_MAX);
    return cli_finish(EXIT_DONE);
}

const struct command command_report = {
    "report",
    "[FILE...]",
    "Show where the time went.",
    "  truecycle report\n"
    "  truecycle report --view callers --function malloc\n"
    "  truecycle report --view instructions --function dictFind\n"
    "  truecycle report --view locks --range 2s 5s\n"
    "  truecycle report build.etl --view processes --json\n",
    run,
};
