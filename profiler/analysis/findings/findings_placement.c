/* Findings about samples that land in the wrong function. */
#include "profiler/analysis/findings/finding_rules.h"
#include "profiler/analysis/model/counter_totals.h"
#include "profiler/analysis/views/function_cpi.h"
#include "profiler/analysis/views/source_dispute.h"

static void assess_late_instructions(const Profile *profile, Assessment *assessment)
{
    g_autofree char *function = function_cpi_find_impossible(profile);
    if (function)
        assessment_add(
            assessment, "counter-samples-off", NO_SHARE,
            g_strcmp0(profile->machine.vendor, "GenuineIntel") == 0
                ? "Totals are right. Rank by cycles or by time, or try instructions:pp."
                : "Totals are right. Rank by cycles or by time.",
            "Instruction samples arrive late and land elsewhere: %s has more than any CPU "
            "could retire in its cycles. No function gets a CPI.",
            function);
}

/* On x86, a counter's interrupt cannot be turned off, and the timer's can. */
static void assess_timer(const Profile *profile, Assessment *assessment)
{
    int counter = counter_with_role(profile, PMU_ROLE_CYCLES);
    if (counter < 0 || g_strcmp0(profile->machine.architecture, "x86_64") != 0 ||
        profile->recording.simulated || profile->tells.no_readings ||
        profile->counting.runs->len == 0)
        return;
    const struct counter *cycles = profile_counter(profile, (size_t)counter);
    struct count total = counter_total(profile, profile_run(profile, 0), (size_t)counter);
    struct source_dispute dispute;
    if (!cycles->source || !total.known || total.scaled || !cycles->about.user ||
        !cycles->about.kernel != !profile->tells.kernel ||
        !source_dispute_find(profile, cycles->source, &dispute))
        return;

    g_autofree char *remedy = g_strdup_printf(
        "Trust `report --source %s`. The timer cannot fire while the kernel has interrupts off, so "
        "that time goes to the code that runs next. Where the clock rate differs between "
        "functions, "
        "both are right.",
        cycles->about.name);
    assessment_add(assessment, "sources-disagree", dispute.by_timer - dispute.by_other, remedy,
                   "The timer gives %s %s of the samples, but %s gives it %s.", dispute.function,
                   readable_share(dispute.by_timer).text, cycles->about.name,
                   readable_share(dispute.by_other).text)
        ->severity = VERDICT_DEGRADED;
}

void findings_of_placement(const Profile *profile, Assessment *assessment)
{
    assess_late_instructions(profile, assessment);
    assess_timer(profile, assessment);
}
