/* What could make a comparison mislead. */
#include "profiler/analysis/compare/compare_steps.h"
#include "profiler/analysis/findings/finding_rules.h"
#include "profiler/analysis/findings/findings.h"
#include "profiler/analysis/model/counter_totals.h"

static void warn_of_findings(Comparison *comparison, const struct side *side)
{
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    static const char *const telling_notes[] = {
        "simulated",          "ref-rate",          "steal-time", "cgroup-throttled",
        "processes-outlived", "children-left-out", NULL};
    /* A part of a run is a fine profile, but its totals are not those of the job. */
    static const char *const cuts[] = {"cut-short", "window", "size-limit", "delayed", NULL};
    for (guint i = 0; i < side->profiles->len; i++) {
        g_autoptr(Assessment) assessment =
            findings_assess(side->profiles->pdata[i], comparison->warnings->allowed_codes);
        for (guint k = 0; k < assessment->findings->len; k++) {
            const struct finding *finding = assessment->findings->pdata[k];
            enum verdict severity =
                g_strv_contains(cuts, finding->code) ? VERDICT_DEGRADED : finding->severity;
            struct finding *earlier = g_hash_table_lookup(told, finding->code);
            if ((severity == VERDICT_GOOD && !g_strv_contains(telling_notes, finding->code)) ||
                (earlier && earlier->severity >= severity))
                continue;
            g_ptr_array_remove(comparison->warnings->findings, earlier);
            struct finding *warning =
                assessment_add(comparison->warnings, finding->code, finding->share, finding->remedy,
                               "In %s: %s", side->label, finding->message);
            warning->severity = severity;
            g_hash_table_insert(told, (void *)finding->code, warning);
        }
    }
}

static void warn_of_failure(Comparison *comparison, const struct side *side)
{
    for (guint i = 0; i < side->profiles->len; i++) {
        int32_t status = profile_failure_status(side->profiles->pdata[i]);
        if (status == 0)
            continue;
        assessment_add(comparison->warnings, "command-failed", NO_SHARE,
                       "Mend the command, and run it again.",
                       "A run of %s ended with status %d, so it may not have done its work.",
                       side->label, status)
            ->severity = VERDICT_DEGRADED;
        return;
    }
}

static void warn_of_side(Comparison *comparison, const struct side *side, size_t index)
{
    for (guint i = 1; i < side->profiles->len; i++) {
        const char *cpu = ((Profile *)side->profiles->pdata[i])->machine.cpu;
        if (cpu && !g_str_equal(cpu, side->cpu)) {
            assessment_add(comparison->warnings, "mixed-side", NO_SHARE,
                           "Give each CPU a side of its own.",
                           "The runs of %s come from both %s and %s.", side->label, side->cpu, cpu);
            break;
        }
    }
    const struct compared_value *cycles = &comparison_metric(comparison, "cycles")->values[index];
    if (!cycles->runs.count)
        assessment_add(comparison->warnings, "counter-missing", NO_SHARE,
                       "It is compared on time, and on functions if it was sampled.",
                       "%s has no cycles: %s.", side->label, cycles->reason);
    warn_of_findings(comparison, side);
    warn_of_failure(comparison, side);
}

static bool is_same_event(const Profile *first, size_t a, const Profile *second, size_t b)
{
    return !*profile_counter(first, a)->about.problem &&
           !*profile_counter(second, b)->about.problem &&
           g_ascii_strcasecmp(counter_key(first, a), counter_key(second, b)) == 0;
}

static void warn_of_events(Comparison *comparison, const struct side *base, const struct side *side)
{
    const Profile *first = base->profiles->pdata[0];
    const Profile *second = side->profiles->pdata[0];
    bool scope_told = false;

    for (guint i = 0; i < first->counting.counters->len; i++) {
        const struct counter *a = profile_counter(first, i);
        guint k = 0;
        while (k < second->counting.counters->len && !is_same_event(first, i, second, k))
            k++;
        if (k == second->counting.counters->len)
            continue;

        const struct counter *b = profile_counter(second, k);
        if (!g_str_equal(a->about.meaning, b->about.meaning))
            assessment_add(comparison->warnings, "meaning-differs", NO_SHARE,
                           "Its ratio may reflect the definition and not the program.",
                           "%s means \"%s\" in %s, but \"%s\" in %s.", a->about.name,
                           a->about.meaning, base->label, b->about.meaning, side->label);
        if (counter_scope(a) != counter_scope(b) && a->role != PMU_ROLE_CLOCK && !scope_told) {
            assessment_add(comparison->warnings, "scope-differs", NO_SHARE,
                           "Record both with the same permissions, or both with :u.",
                           "%s counts %s and %s counts %s, so those counts get no ratio.",
                           base->label, counter_scope(a), side->label, counter_scope(b));
            scope_told = true;
        }
    }
}

void compare_warnings(Comparison *comparison)
{
    bool has_single_run = false;
    for (guint i = 0; i < comparison->sides->len; i++) {
        const struct side *side = comparison_side(comparison, i);
        has_single_run |= side->runs < 2;
        warn_of_side(comparison, side, i);
        if (i > 0)
            warn_of_events(comparison, comparison_side(comparison, 0), side);
    }
    if (has_single_run)
        assessment_add(comparison->warnings, "single-run", NO_SHARE,
                       "Give each side several runs: `stat -r 5 -o FILE`, or A1.etl,A2.etl,A3.etl.",
                       "With one run on a side, a change cannot be told from noise.");
}
