#include "profiler/top/top_scene.h"

#include "base/readable.h"
#include "profiler/analysis/model/metrics.h"
#include "profiler/analysis/views/view.h"

void top_choices_clear(TopChoices *choices)
{
    g_free(choices->process);
    g_free(choices->search);
    g_clear_pointer(&choices->trail, g_ptr_array_unref);
}

static void row_clear(void *data)
{
    struct top_row *row = data;
    g_free(row->figures);
    g_free(row->name);
    g_free(row->module);
}

void top_scene_free(TopScene *scene)
{
    g_free(scene->title);
    g_free(scene->summary);
    g_free(scene->heading);
    g_array_unref(scene->rows);
    g_free(scene);
}

static const char *text_at(const Table *table, size_t row, const char *column)
{
    struct value value = table_cell_named(table, row, column);
    return value.type == VALUE_TEXT ? value.text : "";
}

static struct readable share_at(const Table *table, size_t row, const char *column)
{
    struct value value = table_cell_named(table, row, column);
    return value.type == VALUE_NULL ? (struct readable){"-"}
                                    : readable_share(table_value_number(value));
}

/* Takes `figures`. */
static void add_row(TopScene *scene, const TopChoices *choices, char *figures, const char *name,
                    const char *module, int64_t pid)
{
    const char *search = choices->search ? choices->search : "";
    struct top_row row = {NULL, g_strdup(name), g_strdup(module), pid};
    row.figures = figures;
    if (strcasestr(name, search) || strcasestr(module, search))
        g_array_append_val(scene->rows, row);
    else
        row_clear(&row);
}

static void add_functions(TopScene *scene, const TopChoices *choices, const Table *rows)
{
    bool has_cpi = false;
    for (size_t i = 0; i < rows->row_count; i++)
        has_cpi |= table_cell_named(rows, i, "cpi").type != VALUE_NULL;
    scene->heading = g_strdup_printf("%7s %7s%s", "Self", "Total", has_cpi ? "    CPI" : "");
    for (size_t i = 0; i < rows->row_count; i++) {
        struct value cpi = table_cell_named(rows, i, "cpi");
        g_autofree char *ratio = cpi.type == VALUE_NULL ? g_strdup(has_cpi ? "      -" : "")
                                                        : g_strdup_printf(" %6.2f", cpi.real);
        add_row(scene, choices,
                g_strdup_printf("%7s %7s%s", share_at(rows, i, "self_share").text,
                                share_at(rows, i, "total_share").text, ratio),
                text_at(rows, i, "function"), text_at(rows, i, "module"), -1);
    }
}

static void add_callers(TopScene *scene, const TopChoices *choices, const Table *rows)
{
    scene->heading = g_strdup_printf("%7s", "Total");
    for (size_t i = 0; rows && i < rows->row_count; i++)
        add_row(scene, choices, g_strdup_printf("%7s", share_at(rows, i, "total_share").text),
                text_at(rows, i, "function"), text_at(rows, i, "module"), -1);
}

static void add_processes(TopScene *scene, const TopChoices *choices, const Table *rows)
{
    scene->heading = g_strdup_printf("%7s %8s", "Share", "PID");
    scene->name_heading = "Process";
    scene->module_heading = "";
    add_row(scene, choices, g_strdup_printf("%16s", ""), "all processes", "", -1);
    for (size_t i = 0; i < rows->row_count; i++) {
        struct value pid = table_cell_named(rows, i, "pid");
        if (pid.type != VALUE_NULL)
            add_row(scene, choices,
                    g_strdup_printf("%7s %8d", share_at(rows, i, "share").text, (int)pid.integer),
                    text_at(rows, i, "process"), "", pid.integer);
    }
}

static char *summarize(const Profile *profile)
{
    struct metrics metrics = metrics_compute(profile);
    double elapsed = metrics.of[METRIC_ELAPSED].value;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Last %s: ", readable_seconds(elapsed).text);
    if (metrics.of[METRIC_CPU_TIME].known && elapsed > 0)
        g_string_append_printf(text, "%.2f CPUs busy, ",
                               metrics.of[METRIC_CPU_TIME].value / elapsed);
    uint64_t samples = profile_source(profile, TIMER_SOURCE)->samples;
    g_string_append_printf(text, "%s sample%s", readable_count(samples).text, plural(samples));
    if (metrics.of[METRIC_CPI].known)
        g_string_append_printf(text, ", CPI %.2f", metrics.of[METRIC_CPI].value);
    if (profile->recording.simulated)
        g_string_append(text, ", simulated counters");
    return g_string_free(text, false);
}

static char *entitle(const TopChoices *choices, const char *function)
{
    GString *title = g_string_new(NULL);
    if (choices->page == TOP_PROCESSES)
        g_string_assign(title, "Processes");
    else if (function)
        g_string_printf(title, "Callers of %s", function);
    else
        g_string_printf(title, "Functions by %s", choices->sorts_by_total ? "total" : "self");
    if (choices->process && choices->page != TOP_PROCESSES)
        g_string_append_printf(title, ", in %s %u; shares are of all processes", choices->process,
                               choices->pid);
    if (choices->search)
        g_string_append_printf(title, ", matching '%s'", choices->search);
    return g_string_free(title, false);
}

/* A view would take a longer name that holds it, once the function itself has no more samples. */
static bool has_function(const Profile *profile, const char *name)
{
    for (guint i = 0; i < profile->code.functions->len; i++)
        if (g_str_equal(profile_function(profile, i)->name, name))
            return true;
    return false;
}

TopScene *top_scene_new(const Profile *profile, const TopChoices *choices)
{
    static const char *const views_of[] = {
        [TOP_FUNCTIONS] = "functions", [TOP_PROCESSES] = "processes", [TOP_CALLERS] = "callers"};
    struct view_request request = {
        {NULL, choices->process && choices->page != TOP_PROCESSES ? (int)choices->pid : -1, -1},
        choices->page == TOP_CALLERS ? choices->trail->pdata[choices->trail->len - 1] : NULL,
        .sorts_by_total = choices->sorts_by_total && choices->page == TOP_FUNCTIONS};
    TopScene *scene = g_new(TopScene, 1);
    *scene = (TopScene){entitle(choices, request.function),
                        summarize(profile),
                        NULL,
                        "Function",
                        "Module",
                        g_array_new(false, false, sizeof(struct top_row))};
    g_array_set_clear_func(scene->rows, row_clear);
    g_autoptr(Table) rows =
        !request.function || has_function(profile, request.function)
            ? view_build(view_find(views_of[choices->page]), profile, &request, NULL)
            : NULL;
    (choices->page == TOP_FUNCTIONS ? add_functions
     : choices->page == TOP_CALLERS ? add_callers
                                    : add_processes)(scene, choices, rows);
    return scene;
}
