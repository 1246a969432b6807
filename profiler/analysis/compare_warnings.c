/* What could make a comparison mislead. */
#include "profiler/analysis/comparison_parts.h"
#include "profiler/analysis/counts.h"
#include "profiler/analysis/finding_rules.h"
#include "profiler/trace/kernel_records.h"

static void warn_of_findings(Comparison *comparison, const struct side *side)
{
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    static const char *const telling_notes[] = {"simulated", "ref-rate", "steal-time",
                                                "cgroup-throttled", NULL};
    for (guint i = 0; i < side->profiles->len; i++) {
        g_autoptr(Assessment) assessment = assess(side->profiles->pdata[i], NULL);
        for (guint k = 0; k < assessment->findings->len; k++) {
            const struct finding *finding = assessment->findings->pdata[k];
            if ((finding->severity > VERDICT_GOOD ||
                 g_strv_contains(telling_notes, finding->code)) &&
                g_hash_table_add(told, (void *)finding->code))
                finding_add(comparison->warnings, finding->code, finding->share, finding->remedy,
                            "In %s: %s", side->label, finding->message)
                    ->severity = finding->severity;
        }
    }
}

static void warn_of_side(Comparison *comparison, const struct side *side, size_t index)
{
    for (guint i = 1; i < side->profiles->len; i++) {
        const char *cpu = ((Profile *)side->profiles->pdata[i])->machine.cpu;
        if (cpu && !g_str_equal(cpu, side->cpu)) {
            finding_add(comparison->warnings, "mixed-side", NO_SHARE,
                        "Give each CPU a side of its own.",
                        "The runs of %s come from both %s and %s.", side->label, side->cpu, cpu);
            break;
        }
    }
    const struct compared_value *cycles = &comparison_metric(comparison, "cycles")->values[index];
    if (!cycles->runs.count)
        finding_add(comparison->warnings, "counter-missing", NO_SHARE,
                    "It is compared on time, and on functions if it was sampled.",
                    "%s has no cycles: %s.", side->label, cycles->reason);
    warn_of_findings(comparison, side);
}

static bool is_same_event(const Profile *first, size_t a, const Profile *second, size_t b)
{
    return !*profile_counter(first, a)->about.problem &&
           !*profile_counter(second, b)->about.problem &&
           g_ascii_strcasecmp(counter_key(first, a), counter_key(second, b)) == 0;
}

/* A command that always ends with status 1 may be meant to; one that does so sometimes has failed.
 */
static void warn_of_failures(Comparison *comparison)
{
    int32_t usual = ETL_NO_EXIT_STATUS;
    for (guint index = 0; index < comparison->sides->len; index++) {
        const struct side *side = comparison_side(comparison, index);
        for (guint i = 0; i < side->profiles->len; i++) {
            const Profile *profile = side->profiles->pdata[i];
            for (guint k = 1; profile->is_ours && k < profile->processes->len; k++) {
                int32_t status = profile_process(profile, k)->exit_status;
                usual = usual == ETL_NO_EXIT_STATUS ? status : usual;
                if (status == usual || status == ETL_NO_EXIT_STATUS)
                    continue;
                finding_add(comparison->warnings, "command-failed", NO_SHARE,
                            "Mend the command, and run it again.",
                            "A run of %s ended with status %d where the first ended with %d, so "
                            "they may not "
                            "have done the same work.",
                            side->label, status, usual)
                    ->severity = VERDICT_DEGRADED;
                comparison->statuses_differ = true;
                return;
            }
        }
    }
}

static void warn_of_events(Comparison *comparison, const struct side *base, const struct side *side)
{
    const Profile *first = base->profiles->pdata[0];
    const Profile *second = side->profiles->pdata[0];
    bool scope_told = false;

    for (guint i = 0; i < first->counters->len; i++) {
        const struct counter *a = profile_counter(first, i);
        guint k = 0;
        while (k < second->counters->len && !is_same_event(first, i, second, k))
            k++;
        if (k == second->counters->len)
            continue;

        const struct counter *b = profile_counter(second, k);
        if (!g_str_equal(a->about.meaning, b->about.meaning))
            finding_add(comparison->warnings, "meaning-differs", NO_SHARE,
                        "Its ratio may reflect the definition and not the program.",
                        "%s means \"%s\" in %s, but \"%s\" in %s.", a->about.name, a->about.meaning,
                        base->label, b->about.meaning, side->label);
        if (counter_scope(a) != counter_scope(b) && a->role != PMU_ROLE_CLOCK && !scope_told) {
            finding_add(comparison->warnings, "scope-differs", NO_SHARE,
                        "Record both with the same permissions, or both with :u.",
                        "%s counts %s and %s counts %s, so those counts get no ratio.", base->label,
                        counter_scope(a), side->label, counter_scope(b));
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
    warn_of_failures(comparison);
    if (has_single_run)
        finding_add(comparison->warnings, "single-run", NO_SHARE,
                    "Give each side several runs: `stat -r 5 -o FILE`, or A1.etl,A2.etl,A3.etl.",
                    "With one run on a side, a change cannot be told from noise.");
}
