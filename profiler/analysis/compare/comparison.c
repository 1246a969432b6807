#include "profiler/analysis/compare/comparison.h"

#include <math.h>

/* Counts repeat almost exactly, so that a difference of no interest would be significant. */
#define NEGLIGIBLE_CHANGE 0.001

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

const char *comparison_change_name(enum change change)
{
    static const char *const names[] = {"baseline",     "not comparable", "cannot tell",
                                        "within noise", "lower",          "higher"};
    return names[change];
}
