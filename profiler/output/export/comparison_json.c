#include "profiler/output/export/comparison_json.h"
#include "profiler/output/export/json.h"

static json_t *json_values(const Comparison *comparison, const struct compared_row *row)
{
    json_t *values = json_array();
    for (guint side = 0; side < comparison->sides->len; side++) {
        const struct compared_value *value = &row->values[side];
        json_array_append_new(
            values,
            json_pack("{s:o, s:o, s:o, s:o, s:s, s:o}", "value",
                      value->runs.count ? json_real(value->runs.mean) : json_null(), "margin",
                      json_unless_negative(series_margin(&value->runs)), "ratio",
                      json_unless_negative(value->ratio), "ratio_margin",
                      json_unless_negative(value->ratio_margin), "change",
                      comparison_change_name(value->change), "reason", json_text(value->reason)));
    }
    return values;
}

json_t *comparison_json_sides(const Comparison *comparison)
{
    json_t *sides = json_array();
    for (guint i = 0; i < comparison->sides->len; i++) {
        const struct side *side = comparison_side(comparison, i);
        json_array_append_new(sides,
                              json_pack("{s:o, s:o, s:I, s:b}", "files", json_text(side->label),
                                        "cpu", json_text(side->cpu), "runs", (json_int_t)side->runs,
                                        "simulated", side->simulated));
    }
    return sides;
}

void comparison_json_print(FILE *stream, const Comparison *comparison)
{
    bool simulated = false;
    for (guint i = 0; i < comparison->sides->len; i++)
        simulated |= comparison_side(comparison, i)->simulated;
    json_t *metrics = json_object();
    for (guint i = 0; i < comparison->metrics->len; i++) {
        const struct compared_row *row = comparison->metrics->pdata[i];
        json_object_set_new(metrics, row->name, json_values(comparison, row));
    }
    json_t *functions = json_array();
    for (guint i = 0; i < comparison->functions->len; i++) {
        const struct compared_row *row = comparison->functions->pdata[i];
        json_array_append_new(functions, json_pack("{s:o, s:o}", "function", json_text(row->name),
                                                   "self", json_values(comparison, row)));
    }
    json_print(stream,
               json_pack("{s:b, s:o, s:o, s:o, s:o, s:o}", "simulated", simulated, "selection",
                         json_text(comparison->selection), "sides",
                         comparison_json_sides(comparison), "metrics", metrics, "functions",
                         functions, "findings", json_findings(comparison->warnings)),
               true);
}
