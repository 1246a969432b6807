#include <math.h>

#include "profiler/analysis/compare/comparison_parts.h"
#include "profiler/analysis/load/load.h"
#include "profiler/analysis/model/metrics.h"
#include "profiler/analysis/views/choice.h"

/* Counts repeat almost exactly, so that a difference of no interest would be significant. */
#define NEGLIGIBLE_CHANGE 0.001

static void side_free(void *data)
{
    struct side *side = data;
    g_ptr_array_unref(side->profiles);
    g_free(side->label);
    g_free(side);
}

static bool add_side(Comparison *comparison, const char *label, char *const *symbol_paths,
                     GError **error)
{
    struct side *side = g_new0(struct side, 1);
    side->label = g_strdup(label);
    side->profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
    g_ptr_array_add(comparison->sides, side);

    /* A file may have a comma in its name. */
    g_auto(GStrv) paths = g_strsplit(label, ",", g_file_test(label, G_FILE_TEST_EXISTS) ? 1 : -1);
    for (char **path = paths; *path; path++) {
        if (!**path)
            continue;
        if (g_strv_contains((const char *const *)path + 1, *path)) {
            g_set_error(error, ANALYSIS_ERROR, 0, "%s stands twice in one side, but is one run",
                        *path);
            return false;
        }
        Profile *profile = load_profile(*path, symbol_paths, error);
        if (!profile)
            return false;
        g_ptr_array_add(side->profiles, profile);
        side->runs += metrics_run_count(profile);
        side->simulated |= profile->recording.simulated != 0;
        if (!side->cpu)
            side->cpu = profile->machine.cpu ? profile->machine.cpu : "unknown CPU";
    }
    if (side->profiles->len == 0)
        g_set_error(error, ANALYSIS_ERROR, 0, "the side '%s' names no file", label);
    return side->profiles->len > 0;
}

Comparison *comparison_new(char *const *sides, const struct choice *choice,
                           char *const *allowed_codes, GError **error)
{
    g_autoptr(Comparison) comparison = g_new(Comparison, 1);
    *comparison =
        (Comparison){g_ptr_array_new_with_free_func(side_free),
                     g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
                     assessment_new(allowed_codes), g_string_chunk_new(4096)};
    for (; *sides; sides++)
        if (!add_side(comparison, *sides, choice->symbol_paths, error))
            return NULL;

    compare_metrics(comparison);
    if (!compare_functions(comparison, choice, error))
        return NULL;
    compare_warnings(comparison);
    assessment_conclude(comparison->warnings);
    return g_steal_pointer(&comparison);
}

void comparison_free(Comparison *comparison)
{
    g_ptr_array_unref(comparison->metrics);
    g_ptr_array_unref(comparison->functions);
    g_ptr_array_unref(comparison->sides);
    assessment_free(comparison->warnings);
    g_string_chunk_free(comparison->text);
    g_free(comparison);
}

struct compared_row *comparison_add_row(Comparison *comparison, GPtrArray *rows, const char *name,
                                        enum unit unit)
{
    struct compared_row *row =
        g_malloc0(sizeof(*row) + comparison->sides->len * sizeof(*row->values));
    row->name = g_string_chunk_insert_const(comparison->text, name);
    row->unit = unit;
    g_ptr_array_add(rows, row);
    return row;
}

static void judge(Comparison *comparison, const struct compared_value *base,
                  struct compared_value *value, double confidence)
{
    value->change = CHANGE_NOT_COMPARABLE;
    if (!value->runs.count)
        return;
    if (!base->runs.count) {
        value->reason = "the baseline lacks it";
        return;
    }
    if (g_strcmp0(base->scope, value->scope) != 0) {
        g_autofree char *reason = g_strdup_printf("%s against %s", value->scope, base->scope);
        value->reason = g_string_chunk_insert_const(comparison->text, reason);
        return;
    }

    double difference = value->runs.mean - base->runs.mean;
    double margin = series_difference_margin(&base->runs, &value->runs, confidence);
    if (base->runs.mean > 0) {
        value->ratio = value->runs.mean / base->runs.mean;
        value->ratio_margin = margin / base->runs.mean;
    }
    if (margin < 0)
        value->change = CHANGE_CANNOT_TELL;
    else if (fabs(difference) <= MAX(margin, base->runs.mean * NEGLIGIBLE_CHANGE))
        value->change = CHANGE_NOISE;
    else
        value->change = difference < 0 ? CHANGE_LOWER : CHANGE_HIGHER;
}

void comparison_judge(Comparison *comparison, struct compared_row *row, double confidence)
{
    for (guint side = 0; side < comparison->sides->len; side++) {
        row->values[side].ratio = row->values[side].ratio_margin = -1;
        if (side > 0)
            judge(comparison, &row->values[0], &row->values[side], confidence);
    }
}

const struct compared_row *comparison_metric(const Comparison *comparison, const char *name)
{
    for (guint i = 0; i < comparison->metrics->len; i++)
        if (g_str_equal(((struct compared_row *)comparison->metrics->pdata[i])->name, name))
            return comparison->metrics->pdata[i];
    return NULL;
}

const char *change_name(enum change change)
{
    static const char *const names[] = {"baseline",     "not comparable", "cannot tell",
                                        "within noise", "lower",          "higher"};
    return names[change];
}
