#include "profiler/analysis/compare/compare.h"

#include "profiler/analysis/compare/compare_steps.h"
#include "profiler/analysis/model/metrics.h"

static void side_free(void *data)
{
    struct side *side = data;
    g_ptr_array_unref(side->profiles);
    g_free(side->label);
    g_free(side);
}

static bool add_side(Comparison *comparison, const char *label, compare_loader *load,
                     const struct code_wishes *wishes, GError **error)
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
        Profile *profile = load(*path, wishes, error);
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

Comparison *compare_traces(char *const *sides, compare_loader *load, const struct choice *choice,
                           char *const *allowed_codes, GError **error)
{
    g_autoptr(Comparison) comparison = g_new(Comparison, 1);
    *comparison =
        (Comparison){g_ptr_array_new_with_free_func(side_free),
                     g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
                     assessment_new(allowed_codes), g_string_chunk_new(4096)};
    for (; *sides; sides++)
        if (!add_side(comparison, *sides, load, &choice->code, error))
            return NULL;

    g_autofree char *selection = choice_describe(choice);
    comparison->selection = selection ? g_string_chunk_insert(comparison->text, selection) : NULL;
    comparison->choice = choice;
    compare_metrics(comparison);
    if (!compare_functions(comparison, choice, error))
        return NULL;
    compare_warnings(comparison);
    assessment_conclude(comparison->warnings);
    return g_steal_pointer(&comparison);
}
