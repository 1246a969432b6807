/* The functions of a comparison: self weights, matched by name across builds. */
#include <math.h>

#include "profiler/analysis/compare/compare_steps.h"
#include "profiler/analysis/model/counter_totals.h"
#include "profiler/analysis/views/choice.h"
#include "profiler/analysis/views/selected_samples.h"

#define KERNEL_ROW "[kernel]"

/* Lighter functions are left out: they only dilute the test of the others. */
#define LEAST_SHARE 0.002

/* One trace's weights, by the name under which a function is matched. */
struct weights {
    GHashTable *by_name;
    double total, of_one_sample;
    const char *scope;
};

struct matching {
    Comparison *comparison;
    bool lump_kernel; /* some trace could not see into it */
    bool in_events;
    GArray **weights; /* by side, of struct weights */
};

static void weights_clear(void *data)
{
    g_hash_table_unref(((struct weights *)data)->by_name);
}

static double weight_in(const struct weights *weights, const char *name)
{
    const double *weight = g_hash_table_lookup(weights->by_name, name);
    return weight ? *weight : 0;
}

/* Offsets mean nothing in another build, so unnamed code is matched by its module. */
static char *matched_name(const struct matching *matching, const char *function, const char *module)
{
    if (matching->lump_kernel &&
        (g_strcmp0(module, KERNEL_ROW) == 0 || g_str_has_prefix(function, "[kernel:")))
        return g_strdup(KERNEL_ROW);
    if (module && g_str_has_prefix(function, module) &&
        g_str_has_prefix(function + strlen(module), "+0x"))
        return g_strdup_printf("[unnamed in %s]", module);
    return g_strdup(function);
}

static bool read_weights(struct matching *matching, const Profile *profile,
                         const struct choice *choice, GArray *list, GError **error)
{
    struct selection selection;
    if (!choice_resolve(profile, choice, &selection, error))
        return false;
    struct query query = {.columns = {{"weight", NULL, AGGREGATE_SUM}, {"function"}, {"module"}}};
    g_autoptr(Table) rows = selected_samples_query(profile, &selection, &query, error);
    if (!rows)
        return false;
    struct weights weights = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), 0,
                              profile_source(profile, selection.source)->weight};

    for (size_t row = 0; row < rows->row_count; row++) {
        struct value module = table_cell(rows, row, 2);
        char *name = matched_name(matching, table_cell(rows, row, 1).text,
                                  module.type == VALUE_TEXT ? module.text : NULL);
        double sum = weight_in(&weights, name) + table_cell(rows, row, 0).real;
        g_hash_table_replace(weights.by_name, name, g_memdup2(&sum, sizeof(sum)));
        weights.total += table_cell(rows, row, 0).real;
    }
    /* The timer's weights include the kernel even where it is not sampled; a counter's do not. */
    if (!profile_source(profile, selection.source)->in_seconds)
        weights.scope = profile->tells.kernel ? "user and kernel" : "user space only";
    matching->in_events = weights.scope;
    g_array_append_val(list, weights);
    return true;
}

static struct compared_value gather(const GArray *list, const char *name)
{
    struct compared_value value = {.reason =
                                       list->len ? NULL : "this side was counted, not sampled"};
    double of_one_sample = 0;
    for (guint i = 0; i < list->len; i++) {
        const struct weights *weights = &g_array_index(list, struct weights, i);
        series_add(&value.runs, weight_in(weights, name));
        of_one_sample = MAX(of_one_sample, weights->of_one_sample);
        value.scope = g_str_equal(name, KERNEL_ROW) ? weights->scope : NULL;
    }
    /* Runs can agree by luck more closely than counting samples allows. */
    if (list->len > 1)
        value.runs.squares =
            MAX(value.runs.squares, value.runs.mean * of_one_sample * (list->len - 1));
    return value;
}

static void add_rows(struct matching *matching, const struct weights *weights, GHashTable *added,
                     enum unit unit)
{
    Comparison *comparison = matching->comparison;
    GHashTableIter all;
    void *name;
    for (g_hash_table_iter_init(&all, weights->by_name);
         g_hash_table_iter_next(&all, &name, NULL);) {
        if (weight_in(weights, name) < weights->total * LEAST_SHARE ||
            !g_hash_table_add(added, name))
            continue;
        struct compared_row *row =
            comparison_add_row(comparison, comparison->functions, name, unit);
        for (guint side = 0; side < comparison->sides->len; side++)
            row->values[side] = gather(matching->weights[side], name);
    }
}

static double largest_difference(const struct compared_row *row, guint sides)
{
    double largest = 0;
    for (guint side = 1; side < sides; side++)
        largest = MAX(largest, fabs(row->values[side].runs.mean - row->values[0].runs.mean));
    return largest;
}

static int most_changed_first(const void *left, const void *right, void *sides)
{
    const struct compared_row *a = *(struct compared_row *const *)left;
    const struct compared_row *b = *(struct compared_row *const *)right;
    double order = largest_difference(b, GPOINTER_TO_UINT(sides)) -
                   largest_difference(a, GPOINTER_TO_UINT(sides));
    return order != 0 ? (order > 0) - (order < 0) : strcmp(a->name, b->name);
}

static void build_rows(struct matching *matching, enum unit unit)
{
    Comparison *comparison = matching->comparison;
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint side = 0; side < comparison->sides->len; side++)
        for (guint i = 0; i < matching->weights[side]->len; i++)
            add_rows(matching, &g_array_index(matching->weights[side], struct weights, i), added,
                     unit);

    /* Of twenty functions tested at 95 % each, one would be expected to "change". */
    GPtrArray *rows = comparison->functions;
    for (guint i = 0; i < rows->len; i++)
        comparison_judge(comparison, rows->pdata[i], 1 - (1 - USUAL_CONFIDENCE) / rows->len);
    g_ptr_array_sort_with_data(rows, most_changed_first, GUINT_TO_POINTER(comparison->sides->len));
}

bool comparison_lumps_kernel(const Comparison *comparison)
{
    const Profile *first = comparison_side(comparison, 0)->profiles->pdata[0];
    for (guint side = 0; side < comparison->sides->len; side++) {
        const GPtrArray *profiles = comparison_side(comparison, side)->profiles;
        for (guint i = 0; i < profiles->len; i++) {
            const Profile *profile = profiles->pdata[i];
            if (!profile->tells.kernel ||
                profile->recording.by_ptrace != first->recording.by_ptrace)
                return true;
        }
    }
    return false;
}

static bool all_have_samples_of(const Comparison *comparison, const char *source)
{
    for (guint side = 0; side < comparison->sides->len; side++) {
        const GPtrArray *profiles = comparison_side(comparison, side)->profiles;
        for (guint i = 0; i < profiles->len; i++) {
            const Profile *profile = profiles->pdata[i];
            struct selection found;
            if (!profile->recording.counting_only &&
                (!choice_resolve(profile, &(struct choice){{NULL, -1, -1}, source}, &found, NULL) ||
                 (profile->sampling.main_source &&
                  !profile_source(profile, found.source)->samples)))
                return false;
        }
    }
    return true;
}

/* Seconds must never be set against cycles. NULL if the traces have no source in common. */
static const char *common_source(const Comparison *comparison)
{
    const Profile *first = comparison_side(comparison, 0)->profiles->pdata[0];
    static const char *const usual[] = {"timer", "cycles"};
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (all_have_samples_of(comparison, usual[i]))
            return usual[i];
    for (guint i = 0; i < first->counting.counters->len; i++)
        if (all_have_samples_of(comparison, counter_key(first, i)))
            return counter_key(first, i);
    for (guint i = 0; i < first->sampling.sources->len && first->counting.counters->len == 0; i++)
        if (all_have_samples_of(comparison, profile_source(first, i)->name))
            return profile_source(first, i)->name;
    return NULL;
}

bool compare_functions(Comparison *comparison, const struct choice *wish, GError **error)
{
    struct choice choice = *wish;
    choice.source = wish->source ? wish->source : common_source(comparison);
    if (!choice.source) {
        assessment_add(
            comparison->warnings, "sources-differ", NO_SHARE,
            "Record each side with the same event.",
            "The sides have no sampled event in common, so their functions are not compared.");
        return true;
    }
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    struct matching matching = {comparison, comparison_lumps_kernel(comparison)};
    for (guint side = 0; side < comparison->sides->len; side++) {
        g_ptr_array_add(lists, g_array_new(false, false, sizeof(struct weights)));
        g_array_set_clear_func(lists->pdata[side], weights_clear);
    }
    matching.weights = (GArray **)lists->pdata;

    for (guint side = 0; side < comparison->sides->len; side++) {
        const struct side *which = comparison_side(comparison, side);
        for (guint i = 0; i < which->profiles->len; i++) {
            const Profile *profile = which->profiles->pdata[i];
            if (!profile->recording.counting_only &&
                !read_weights(&matching, profile, &choice, lists->pdata[side], error)) {
                g_prefix_error(error, "in %s: ", which->label);
                return false;
            }
        }
    }
    build_rows(&matching, matching.in_events ? UNIT_COUNT : UNIT_SECONDS);
    return true;
}
