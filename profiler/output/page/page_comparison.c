/* The page of a comparison: its tables as the terminal has them, and a series for each side. */
#include <math.h>

#include "profiler/analysis/views/choice.h"
#include "profiler/analysis/views/selected_samples.h"
#include "profiler/output/export/comparison_json.h"
#include "profiler/output/export/json.h"
#include "profiler/output/page/page.h"
#include "profiler/output/text/comparison_text.h"

#define UNIT 1e-6 /* of a weight, since a mean over runs is no whole number */

/* An array of rows of text, the headings first. */
static json_t *grid_of(const Comparison *comparison, const GPtrArray *rows)
{
    g_autoptr(Table) table = comparison_text_table(comparison, rows, true);
    json_t *grid = json_array();
    for (size_t row = 0; row <= table->row_count; row++) {
        json_t *line = json_array();
        for (guint i = 0; i < table->columns->len; i++)
            json_array_append_new(line, json_text(row ? table_cell(table, row - 1, i).text
                                                      : table_column(table, i)->name));
        json_array_append_new(grid, line);
    }
    return grid;
}

/* For each function, its name and the mean of each side. */
static json_t *means_of(const Comparison *comparison)
{
    json_t *rows = json_array();
    for (guint i = 0; i < comparison->functions->len; i++) {
        const struct compared_row *row = comparison->functions->pdata[i];
        json_t *means = json_array();
        for (guint side = 0; side < comparison->sides->len; side++) {
            const struct series *runs = &row->values[side].runs;
            json_array_append_new(means, runs->count ? json_real(runs->mean) : json_null());
        }
        json_array_append_new(rows, json_pack("[o, o]", json_text(row->name), means));
    }
    return rows;
}

static bool add_profile(FrameTree *tree, const Profile *profile, const struct choice *choice,
                        double share, GArray *cells, bool *in_seconds, GError **error)
{
    struct selection selection;
    struct query query = {.columns = {PLAIN("stack_id"), SUM("weight", NULL)}};
    g_autoptr(Table) stacks = choice_resolve(profile, choice, &selection, error)
                                  ? selected_samples_query(profile, &selection, &query, error)
                                  : NULL;
    if (!stacks)
        return false;
    *in_seconds = profile_source(profile, selection.source)->in_seconds;
    frame_tree_use(tree, profile);
    for (size_t row = 0; row < stacks->row_count; row++)
        (void)PROFILE_ADD(
            cells,
            (struct cell){
                .amount = (uint64_t)llround(table_cell(stacks, row, 1).real * share / UNIT),
                .subject = frame_tree_leaf(tree, (uint32_t)table_cell(stacks, row, 0).integer),
                .count = 1});
    return true;
}

/* The mean over those of its traces that have samples. */
static bool add_side(FrameTree *tree, const struct side *side, const struct choice *choice,
                     GArray *cells, bool *in_seconds, GError **error)
{
    guint sampled = 0;
    for (guint i = 0; i < side->profiles->len; i++)
        sampled += !((const Profile *)side->profiles->pdata[i])->recording.counting_only;
    for (guint i = 0; i < side->profiles->len; i++) {
        const Profile *profile = side->profiles->pdata[i];
        if (!profile->recording.counting_only &&
            !add_profile(tree, profile, choice, 1.0 / sampled, cells, in_seconds, error))
            return false;
    }
    return true;
}

GBytes *page_of_comparison(const Comparison *comparison, const struct choice *choice,
                           GError **error)
{
    g_auto(FrameTree) tree = frame_tree_new();
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree struct page_series *series = g_new(struct page_series, comparison->sides->len);
    bool in_seconds = true;
    tree.across_builds = true;
    tree.lumps_kernel = comparison_lumps_kernel(comparison);
    for (guint i = 0; i < comparison->sides->len; i++) {
        g_ptr_array_add(cells, g_array_new(false, false, sizeof(struct cell)));
        series[i] = (struct page_series){comparison_side(comparison, i)->label, UNIT,
                                         cells->pdata[i], true};
        if (!add_side(&tree, comparison_side(comparison, i), choice, cells->pdata[i], &in_seconds,
                      error))
            return NULL;
    }
    json_t *about =
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:b}", "selection",
                  json_text(comparison->selection), "sides", comparison_json_sides(comparison),
                  "metrics", grid_of(comparison, comparison->metrics), "functions",
                  grid_of(comparison, comparison->functions), "means", means_of(comparison),
                  "findings", json_findings(comparison->warnings), "inSeconds", in_seconds);
    return page_assemble(json_pack("{s:o}", "comparison", about), &tree, series,
                         comparison->sides->len);
}
