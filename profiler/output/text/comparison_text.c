#include "profiler/output/text/comparison_text.h"
#include "base/readable.h"
#include "profiler/output/text/text_summary.h"
#include "profiler/output/text/text_table.h"

#include "base/safe_text.h"
#include "profiler/output/text/text_line.h"

enum {
    LONGEST_HEADING = 28
};

static char *title_of(const char *metric)
{
    static const char *const titles[][2] = {{"elapsed_s", "elapsed"},
                                            {"cpu_time_s", "CPU time"},
                                            {"cpi", "CPI"},
                                            {"frontend_bound", "front end"},
                                            {"backend_bound", "back end"},
                                            {"frequency_ghz", "frequency, GHz"}};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        if (g_str_equal(titles[i][0], metric))
            return g_strdup(titles[i][1]);
    GString *title = g_string_new(metric);
    g_string_replace(title, "_per_1000_instructions", " / 1,000 instr.", 1);
    return g_strdelimit(g_string_free(title, false), "_", ' ');
}

static char *describe_value(const struct compared_value *value, enum unit unit, bool unicode)
{
    if (!value->runs.count)
        return g_strdup("-");
    double mean = value->runs.mean;
    GString *text = g_string_new(unit == UNIT_SECONDS ? readable_seconds(mean).text
                                                      : readable_large(mean).text);
    if (unit == UNIT_RATIO)
        g_string_printf(text, "%.3f", mean);
    else if (unit == UNIT_SHARE)
        g_string_assign(text, readable_share(mean).text);
    if (value->runs.count > 1 && mean > 0)
        g_string_append_printf(text, " %s%.1f %%", unicode ? "±" : "+-",
                               series_margin(&value->runs) / mean * 100);
    return g_string_free(text, false);
}

static char *describe_change(const struct compared_value *value)
{
    static const char *const remarks[] = {[CHANGE_CANNOT_TELL] = "?",
                                          [CHANGE_NOISE] = "(noise)",
                                          [CHANGE_LOWER] = "lower",
                                          [CHANGE_HIGHER] = "higher"};
    if (value->change == CHANGE_NOT_COMPARABLE)
        return g_strdup(value->runs.count ? "no ratio" : "-");
    if (value->ratio < 0)
        return g_strdup_printf("new %s", remarks[value->change]);
    return g_strdup_printf("x%.3f %s", value->ratio, remarks[value->change]);
}

static bool has_any_value(const Comparison *comparison, const struct compared_row *row)
{
    bool any = false;
    for (guint side = 0; side < comparison->sides->len; side++)
        any |= row->values[side].runs.count > 0;
    return any;
}

static bool has_one_cpu(const Comparison *comparison)
{
    for (guint side = 1; side < comparison->sides->len; side++)
        if (!g_str_equal(comparison_side(comparison, side)->cpu,
                         comparison_side(comparison, 0)->cpu))
            return false;
    return true;
}

/* The first of them. Files of one name are told apart by their folders. */
static char *files_of(const struct side *side)
{
    size_t length = side->profiles->len > 1 ? strcspn(side->label, ",") : strlen(side->label);
    g_autofree char *path = g_strndup(side->label, length);
    const char *start = path;
    while (strlen(start) > LONGEST_HEADING && strchr(start, '/'))
        start = strchr(start, '/') + 1;
    g_autofree char *name = g_strconcat(start, side->profiles->len > 1 ? ",..." : "", NULL);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return safe_text(valid);
}

Table *comparison_text_table(const Comparison *comparison, const GPtrArray *rows, bool unicode)
{
    bool is_metrics = rows == comparison->metrics;
    Table *table = table_new_stored(NULL);
    table_add_column(table, is_metrics ? "" : "Self", UNIT_TEXT);
    for (guint side = 0; side < comparison->sides->len; side++) {
        const struct side *which = comparison_side(comparison, side);
        g_autofree char *name = has_one_cpu(comparison) ? files_of(which) : safe_text(which->cpu);
        char *heading = g_strdup_printf("%u: %s", side + 1, name);
        table_add_column(table, table_take_text(table, heading).text, UNIT_TEXT);
        if (side > 0)
            table_add_column(table, "against 1", UNIT_TEXT);
    }

    g_autofree struct value *cells = g_new(struct value, table->columns->len);
    for (guint i = 0; i < rows->len; i++) {
        const struct compared_row *row = rows->pdata[i];
        size_t count = 0;
        cells[count++] =
            is_metrics ? table_take_text(table, title_of(row->name)) : text_value(row->name);
        for (guint side = 0; side < comparison->sides->len; side++) {
            const struct compared_value *value = &row->values[side];
            cells[count++] = table_take_text(table, describe_value(value, row->unit, unicode));
            if (side > 0)
                cells[count++] = table_take_text(table, describe_change(value));
        }
        if (has_any_value(comparison, row))
            table_add_row(table, cells);
    }
    return table;
}

static void print_split(const struct terminal *terminal, const Comparison *comparison, guint side)
{
    double instructions = comparison_metric(comparison, "instructions")->values[side].ratio;
    double cpi = comparison_metric(comparison, "cpi")->values[side].ratio;
    const struct compared_value *frequency =
        &comparison_metric(comparison, "frequency_ghz")->values[side];
    if (instructions <= 0 || cpi <= 0 || frequency->ratio <= 0)
        return;
    g_autofree char *label = g_strdup_printf("Side %u", side + 1);
    text_line_print(terminal, label, "%s x%.3f = instructions x%.3f * CPI x%.3f / frequency x%.3f",
                    g_str_equal(frequency->scope, "user and kernel") ? "CPU time" : "user time",
                    instructions * cpi / frequency->ratio, instructions, cpi, frequency->ratio);
}

static void print_why_no_slots(const struct terminal *terminal, const Comparison *comparison,
                               guint side)
{
    const struct compared_row *row = comparison_metric(comparison, "retiring");
    g_autofree char *label = g_strdup_printf("Side %u", side + 1);
    if (row && !row->values[side].runs.count)
        text_line_print(terminal, label, "has no top-down shares: %s", row->values[side].reason);
}

void comparison_text_print(const struct terminal *terminal, const Comparison *comparison,
                           size_t function_limit)
{
    for (guint i = 0; i < comparison->sides->len; i++) {
        const struct side *side = comparison_side(comparison, i);
        g_autofree char *label = g_strdup_printf("Side %u", i + 1);
        text_line_print(terminal, label, "%s: %zu run%s on %s", side->label, side->runs,
                        plural(side->runs), side->cpu);
    }
    if (comparison->selection)
        text_line_print(terminal, "Only", "%s; counts are known only for whole runs",
                        comparison->selection);
    g_autoptr(Table) metrics =
        comparison_text_table(comparison, comparison->metrics, terminal->unicode);
    fputc('\n', terminal->stream);
    text_table_print(terminal, metrics, SIZE_MAX);

    if (comparison_metric(comparison, "frequency_ghz")->values[0].runs.count)
        fputc('\n', terminal->stream);
    for (guint side = 1; side < comparison->sides->len; side++)
        print_split(terminal, comparison, side);
    for (guint side = 0; side < comparison->sides->len; side++)
        print_why_no_slots(terminal, comparison, side);

    g_autoptr(Table) functions =
        comparison_text_table(comparison, comparison->functions, terminal->unicode);
    if (functions->row_count > 0) {
        fputc('\n', terminal->stream);
        text_table_print(terminal, functions, function_limit);
    }
    text_summary_findings(terminal, comparison->warnings, VERDICT_GOOD);
}
