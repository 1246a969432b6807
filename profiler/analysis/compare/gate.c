#include "profiler/analysis/compare/gate.h"

#include "base/readable.h"

#define remark(remarks, ...) g_ptr_array_add(remarks, g_strdup_printf(__VA_ARGS__))

static bool are_runs_sound(const Comparison *comparison, GPtrArray *remarks)
{
    const GPtrArray *findings = comparison->warnings->findings;
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        if (finding->severity > VERDICT_GOOD && !finding->allowed)
            remark(
                remarks,
                "--fail-above cannot judge these runs. %s\n`--allow %s` judges them all the same.",
                finding->message, finding->code);
    }
    return comparison->warnings->verdict == VERDICT_GOOD;
}

static char *describe_rise(const Comparison *comparison, const struct compared_row *row, guint side)
{
    const char *label = comparison_side(comparison, side)->label;
    return row->values[side].ratio < 0
               ? g_strdup_printf("%s of %s has risen from 0", row->name, label)
               : g_strdup_printf("%s of %s is %s higher", row->name, label,
                                 readable_share(row->values[side].ratio - 1).text);
}

static enum gate_outcome judge_value(const Comparison *comparison, const struct compared_row *row,
                                     guint side, double threshold, GPtrArray *remarks)
{
    const struct compared_value *value = &row->values[side];
    const char *label = comparison_side(comparison, side)->label;
    if (value->change == CHANGE_NOT_COMPARABLE) {
        remark(remarks, "--fail-above cannot judge %s of %s: %s", row->name, label, value->reason);
        return GATE_CANNOT_JUDGE;
    }
    if (value->runs.mean <= row->values[0].runs.mean * (1 + threshold)) {
        if (value->change == CHANGE_CANNOT_TELL ||
            value->ratio + value->ratio_margin > 1 + threshold)
            remark(remarks,
                   "%s of %s is within the threshold as measured, but these runs are too "
                   "few or too noisy to rule out a larger rise",
                   row->name, label);
        return GATE_PASSED;
    }

    g_autofree char *rise = describe_rise(comparison, row, side);
    if (value->change == CHANGE_HIGHER) {
        remark(remarks, "%s", rise);
        return GATE_WORSE;
    }
    remark(remarks,
           "--fail-above cannot judge: %s, but %s that cannot be told from noise.\n"
           "Give each side more runs, as with `stat --warmup 1 -r 10`.",
           rise,
           value->change == CHANGE_CANNOT_TELL ? "with one run on a side" : "with these runs");
    return GATE_CANNOT_JUDGE;
}

enum gate_outcome gate_judge(const Comparison *comparison, char *const *metrics, double threshold,
                             GPtrArray *remarks)
{
    enum gate_outcome outcome = GATE_PASSED;
    for (guint i = 0; i < comparison->metrics->len; i++) {
        const struct compared_row *row = comparison->metrics->pdata[i];
        bool is_judged = g_strv_contains((const char *const *)metrics, row->name);
        for (guint side = 1; side < comparison->sides->len; side++) {
            if (is_judged) {
                enum gate_outcome own = judge_value(comparison, row, side, threshold, remarks);
                outcome = MAX(outcome, own);
            } else if (row->values[side].change == CHANGE_HIGHER) {
                g_autofree char *rise = describe_rise(comparison, row, side);
                remark(remarks, "%s; `--metric %s` would judge that", rise, row->name);
            }
        }
    }
    return are_runs_sound(comparison, remarks) ? outcome : GATE_CANNOT_JUDGE;
}
