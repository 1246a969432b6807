#include "profiler/analysis/views/view.h"

#include "profiler/analysis/views/annotate.h"
#include "profiler/analysis/views/call_sums.h"
#include "profiler/analysis/views/call_tree.h"
#include "profiler/analysis/views/choice.h"
#include "profiler/analysis/views/function_cpi.h"
#include "profiler/analysis/views/selected_samples.h"

/* Without a limit, the tree leaves out the branches below this share. */
#define TREE_THRESHOLD 0.005

static void select_function(struct query *query, const char *function)
{
    if (function)
        query_add_condition(query, "function", COMPARE_EQUAL, text_value(function));
}

/* A counter's weights are events, and its columns say so. */
static void retitle_for_events(struct query *query)
{
    static const char *const titles[][2] = {{"self_s", "self_events"}, {"total_s", "total_events"}};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++) {
        for (struct query_column *column = query->columns; column->source; column++)
            if (g_strcmp0(column->title, titles[i][0]) == 0)
                column->title = titles[i][1];
        for (size_t k = 0; k < G_N_ELEMENTS(query->sort); k++)
            if (g_strcmp0(query->sort[k], titles[i][0]) == 0)
                query->sort[k] = titles[i][1];
    }
}

/* Takes over `table`, which is NULL after an error. */
static Table *run(const Profile *profile, struct query *query, const struct selection *selection,
                  Table *table, GError **error)
{
    g_autoptr(Table) rows = table;
    query->whole = profile_source(profile, selection->source)->total;
    if (!profile_source(profile, selection->source)->in_seconds)
        retitle_for_events(query);
    return rows ? query_run(query, rows, error) : NULL;
}

static Table *view_query_samples(const Profile *profile, struct query *query,
                                 const struct selection *selection, GError **error)
{
    if (!profile_source(profile, selection->source)->in_seconds)
        retitle_for_events(query);
    return selected_samples_query(profile, selection, query, error);
}

static Table *selected_stacks(const Profile *profile, const struct selection *selection,
                              GError **error)
{
    struct query query = {.columns = {PLAIN("stack_id"), SUM("weight", NULL), SUM("count", NULL)}};
    return view_query_samples(profile, &query, selection, error);
}

static Table *functions(const Profile *profile, const struct view_request *request, GError **error)
{
    struct query query = {
        .columns = {SUM_SHARE("self", "self_share"), SUM_SHARE("total", "total_share"),
                    SUM("self", "self_s"), SUM("total", "total_s"), SUM("samples", NULL),
                    PLAIN("function"), PLAIN("module")},
        .sort = {request->sorts_by_total ? "total_s" : "self_s",
                 request->sorts_by_total ? "self_s" : "total_s", "function"},
        .limit = request->limit,
    };
    select_function(&query, request->function);
    g_autoptr(Table) stacks = selected_stacks(profile, &request->selection, error);
    Table *rows = run(profile, &query, &request->selection,
                      stacks ? call_sums_by_function(profile, stacks) : NULL, error);
    return rows ? function_cpi_add(profile, &request->selection, rows) : NULL;
}

/* The weight that a row of the tree must exceed. A callee is never heavier than its caller. */
static double tree_threshold(const Table *calls, size_t limit)
{
    struct query query = {.columns = {PLAIN("total")}, .sort = {"total"}, .limit = limit + 1};
    g_autoptr(Table) heaviest = query_run(&query, calls, NULL);
    if (heaviest->row_count <= limit)
        return 0;
    double top = table_cell(heaviest, 0, 0).real;
    double first_beyond = table_cell(heaviest, limit, 0).real;
    if (limit == 0)
        return top * TREE_THRESHOLD;
    return MIN(first_beyond, top * 0.999); /* a trunk longer than the limit is cut, not dropped */
}

static Table *tree(const Profile *profile, const struct view_request *request, GError **error)
{
    g_autoptr(Table) stacks = selected_stacks(profile, &request->selection, error);
    if (!stacks)
        return NULL;
    Table *calls = call_tree_table(profile, stacks, request->function);

    struct query query = {
        .columns = {SHARE("total", "total_share"), SHARE("self", "self_share"),
                    RENAMED("total", "total_s"), RENAMED("self", "self_s"), PLAIN("depth"),
                    PLAIN("inlined"), PLAIN("function"), PLAIN("module")},
    };
    query.limit = request->limit;
    query_add_condition(&query, "total", COMPARE_GREATER,
                        real_value(tree_threshold(calls, request->limit)));
    return run(profile, &query, &request->selection, calls, error);
}

static Table *lines(const Profile *profile, const struct view_request *request, GError **error)
{
    struct query query = {
        .columns = {SUM_SHARE("weight", "self_share"), SUM("weight", "self_s"),
                    SUM("count", "samples"), PLAIN("function"), PLAIN("file"), PLAIN("line"),
                    PLAIN("module")},
        .sort = {"self_s", "function"},
        .limit = request->limit,
    };
    select_function(&query, request->function);
    return view_query_samples(profile, &query, &request->selection, error);
}

static Table *annotate(const Profile *profile, const struct view_request *request, GError **error)
{
    struct query query = {.columns = {PLAIN("stack_id"), SUM("weight", NULL)}};
    g_autoptr(Table) stacks = view_query_samples(profile, &query, &request->selection, error);
    return stacks ? annotate_table(profile, stacks, request->function, query.whole) : NULL;
}

static Table *modules(const Profile *profile, const struct view_request *request, GError **error)
{
    struct query query = {
        .columns = {SUM_SHARE("weight", "self_share"), SUM("weight", "self_s"),
                    SUM("count", "samples"), RENAMED("module_or_gap", "module"), PLAIN("names"),
                    PLAIN("names_problem"), PLAIN("build_id"), PLAIN("path"), PLAIN("names_file"),
                    PLAIN("tried")},
        .sort = {"self_s", "module"},
        .limit = request->limit,
    };
    return view_query_samples(profile, &query, &request->selection, error);
}

static Table *threads(const Profile *profile, const struct view_request *request, GError **error)
{
    struct query query = {
        .columns = {SHARE("weight", "share"), PLAIN("cpu_time_s"), PLAIN("wait_time_s"),
                    PLAIN("inactive_time_s"), PLAIN("samples"), PLAIN("tid"), PLAIN("pid"),
                    PLAIN("start_s"), PLAIN("end_s"), RENAMED("ranked_thread", "thread"),
                    RENAMED("ranked_name", "process")},
        .sort = {"share"},
        .limit = request->limit,
    };
    selection_restrict(&request->selection, &query);
    return run(profile, &query, &request->selection, table_of_threads(profile, &request->selection),
               error);
}

static Table *marks(const Profile *profile, const struct view_request *request, GError **error)
{
    struct query query = {
        .columns = {PLAIN("time"), PLAIN("end_s"), PLAIN("duration_s"), PLAIN("text"),
                    PLAIN("process"), PLAIN("pid"), PLAIN("tid"), PLAIN("stack")},
        .limit = request->limit,
    };
    selection_restrict(&request->selection, &query);
    Table *all = table_of_marks(profile, &request->selection);
    Table *rows = query_run(&query, all, error);
    if (rows)
        table_take_table(rows, all);
    else
        table_free(all);
    return rows;
}

static char *explain_cut_spans(const Profile *profile)
{
    for (guint i = 0; i < profile->marking.marks->len; i++)
        if (profile_mark(profile, i)->lacks_start || profile_mark(profile, i)->end == NO_TIME)
            return g_strdup("A span that lacks its Time or its End was longer: Length is its part "
                            "within the trace.");
    return NULL;
}

static Table *counters(const Profile *profile, const struct view_request *request, GError **error)
{
    return table_of_counters(profile, &request->selection);
}

const struct view views[] = {
    {"functions", FUNCTION_OPTIONAL, functions, .is_default = true, .has_totals = true},
    {"callers", FUNCTION_REQUIRED, view_callers, .layout = VIEW_CALLERS,
     .function_label = "Callers"},
    {"tree", FUNCTION_OPTIONAL, tree, .layout = VIEW_TREE},
    {"lines", FUNCTION_OPTIONAL, lines},
    {"annotate", FUNCTION_REQUIRED, annotate, .layout = VIEW_LISTING},
    {"instructions", FUNCTION_REQUIRED, view_instructions, .layout = VIEW_INSTRUCTIONS,
     .function_label = "Code"},
    {"programs", FUNCTION_IGNORED, view_programs},
    {"processes", FUNCTION_IGNORED, view_processes},
    {"threads", FUNCTION_IGNORED, threads},
    {"modules", FUNCTION_IGNORED, modules, .layout = VIEW_TABLE_AND_PLACES},
    {"usage", FUNCTION_IGNORED, view_usage, .layout = VIEW_CHARTS},
    {"waits", FUNCTION_IGNORED, view_waits, SOURCE_WAIT, VIEW_TABLE_AND_STACKS},
    {"locks", FUNCTION_IGNORED, view_locks, SOURCE_WAIT, VIEW_TABLE_AND_STACKS,
     .footnote = view_locks_footnote},
    {"faults", FUNCTION_IGNORED, view_faults, SOURCE_FAULTS, VIEW_TABLE_AND_STACKS,
     .footnote = view_faults_footnote},
    {"marks", FUNCTION_IGNORED, marks, .footnote = explain_cut_spans},
    {"counters", FUNCTION_IGNORED, counters, .is_default = true},
    {0},
};

const struct view *view_find(const char *name)
{
    for (const struct view *view = views; view->name; view++)
        if (g_str_equal(view->name, name))
            return view;
    return NULL;
}

const struct view *view_default(const Profile *profile)
{
    return profile->recording.counting_only ? view_find("counters") : views;
}

Table *view_build(const struct view *view, const Profile *profile,
                  const struct view_request *request, GError **error)
{
    struct view_request exact = *request;
    if (request->function && !(exact.function = choice_function(profile, request->function, error)))
        return NULL;
    if (view->about && !choice_source_of_kind(profile, view->about, &exact.selection.source, error))
        return NULL;
    return view->build(profile, &exact, error);
}

Table *view_stacks(const Profile *profile, const struct selection *selection, GError **error)
{
    struct query query = {.columns = {RENAMED("ranked_name", "process"), PLAIN("stack_id"),
                                      SUM("count", NULL), SUM("weight", NULL)}};
    return selected_samples_query(profile, selection, &query, error);
}
