#include "base/readable.h"
#include "profiler/analysis/views/choice.h"
#include "profiler/cli/input.h"
#include "profiler/output/export/json.h"
#include "profiler/output/text/text_charts.h"
#include "profiler/output/text/text_details.h"
#include "profiler/output/text/text_stacks.h"
#include "profiler/output/text/text_summary.h"
#include "profiler/output/text/text_table.h"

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

static bool has_cut_span(const Profile *profile)
{
    for (guint i = 0; i < profile->marking.marks->len; i++)
        if (profile_mark(profile, i)->lacks_start || profile_mark(profile, i)->end == NO_TIME)
            return true;
    return false;
}

static void print_text(const Profile *profile, const Assessment *assessment,
                       const struct view *view, const struct view_request *request,
                       const Table *rows, size_t limit)
{
    struct terminal terminal = terminal_of(stdout);
    text_summary_print(&terminal, profile, assessment);
    if (rows->row_count == 0) {
        const struct selection *selection = &request->selection;
        bool is_whole =
            selection_has_all_tasks(selection) && !selection->range.until && !selection->filter;
        /* Where the whole trace is empty, the findings have said why. */
        if (!is_whole || (view != views && view != view_find("counters")))
            printf("\nThe %s view has no rows%s.\n", view->name,
                   is_whole ? "" : " in this selection");
        return;
    }
    fputc('\n', stdout);
    struct span range = request->selection.range;
    if (range.until)
        text_summary_line(&terminal, "Range", "%s to %s; shares are of the whole recording",
                          figure_time(range.from).text,
                          figure_time(MIN(range.until, profile->extent.end)).text);
    if (request->selection.source != TIMER_SOURCE && !view->about)
        text_summary_line(&terminal, "Shares", "of %s",
                          profile_source(profile, request->selection.source)->name);
    if (view == view_find("annotate")) {
        text_source_print(&terminal, rows);
        return;
    }
    if (view == view_find("callers"))
        text_summary_line(&terminal, "Callers", "of %s",
                          lookup_function(profile, request->function, NULL));
    (view == view_find("usage") ? text_usage_print : text_table_print)(&terminal, rows, limit);
    if (rows->row_count > limit) {
        g_autofree char *more = g_strdup_printf("%s more; --limit 0 shows all.",
                                                figure_count(rows->row_count - limit).text);
        terminal_put_wrapped(&terminal, STYLE_FAINT, more, 0, 0);
    }
    if (view == view_find("marks") && has_cut_span(profile))
        terminal_put_wrapped(&terminal, STYLE_FAINT,
                             "A span that lacks its Time or its End was longer: Length is its part "
                             "within the trace.",
                             0, 0);
    if (view == view_find("modules"))
        text_places_print(&terminal, rows, limit);
    if (view->about)
        text_stacks_print(&terminal, rows, limit);
}

static int run(const struct command *command, char **argv)
{
    g_autofree char *view_name = NULL;
    g_autofree char *function = NULL;
    g_autofree char *limit_text = NULL;
    gboolean as_json = false;
    const GOptionEntry options[] = {
        {"view", 0, 0, G_OPTION_ARG_FILENAME, &view_name,
         "functions (default), callers, tree, lines, annotate, processes, threads, modules, "
         "usage, waits, locks, faults, marks or counters",
         "VIEW"},
        {"function", 0, 0, G_OPTION_ARG_FILENAME, &function,
         "The one to show in functions, callers, tree, lines or annotate; a unique part will do",
         "NAME"},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &limit_text,
         "At most this many rows; 0 for all (default: 25, in JSON all)", "N"},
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

    /* Text says how many rows it leaves out. A tree is pruned by weight instead. */
    bool is_tree = view == view_find("tree");
    struct view_request request = {input.selection, function, as_json || is_tree ? limit : 0};
    if (is_tree && limit_text && limit == 0)
        request.limit = G_MAXINT;
    if (!limit_text && !is_tree)
        limit = DEFAULT_TEXT_ROWS;

    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = input_load(&input, &error);
    if (profile && profile->recording.counting_only && !view_name)
        view = view_find("counters");
    request.selection = input.selection;
    g_autoptr(Table) rows = profile ? view_build(view, profile, &request, &error) : NULL;
    if (!rows)
        return cli_fail(error);

    g_autoptr(Assessment) assessment = assess(profile, NULL);
    if (as_json)
        json_print_report(stdout, profile, assessment, view->name, rows);
    else
        print_text(profile, assessment, view, &request, rows, limit ? limit : SIZE_MAX);
    return cli_finish(EXIT_DONE);
}

const struct command command_report = {
    "report",
    "[FILE]",
    "Show where the time went.",
    "  truecycle report\n"
    "  truecycle report --view callers --function malloc\n"
    "  truecycle report --view locks --range 2s 5s\n"
    "  truecycle report build.etl --view processes --json\n",
    run,
};
