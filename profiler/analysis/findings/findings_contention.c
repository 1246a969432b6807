/* Findings about a CPU that was withheld. */
#include "pmu/contention.h"
#include "profiler/analysis/findings/finding_rules.h"

static void assess_steal(const Profile *profile, Assessment *assessment)
{
    const struct meta_contention *taken = &profile->charges.contention;
    uint64_t stolen = profile->account.gaps[GAP_STOLEN];
    if (!pmu_steal_is_notable(taken->steal, taken->busy) && stolen <= profile->account.total / 100)
        return;
    double share = share_of(taken->steal, taken->steal + taken->busy);
    g_autofree char *effect =
        stolen
            ? g_strdup_printf("%s of the task clock is put down to that, and left out of the CPU "
                              "time and the shares",
                              readable_time(stolen).text)
            : g_strdup("The CPU time includes whatever part of that hit the target");
    assessment_add(
        assessment, "steal-time", share,
        "Times are longer and noisier than on a machine of your own. Compare "
        "instructions, or repeat the run.",
        "The hypervisor withheld %s, %s of the time that this machine wanted to run. %s.",
        readable_time(taken->steal).text, readable_share(share).text, effect);
}

static void assess_quota(const Profile *profile, Assessment *assessment)
{
    const struct meta_contention *taken = &profile->charges.contention;
    if (taken->throttled_periods)
        assessment_add(
            assessment, "cgroup-throttled", NO_SHARE,
            "Elapsed time is longer than the work needs; CPU time is not. Raise the quota "
            "(cpu.max, or docker's --cpus).",
            "A cgroup's CPU quota held the command's group back %s time%s, for %s.",
            readable_count(taken->throttled_periods).text, plural(taken->throttled_periods),
            readable_time(taken->throttled).text);
}

void findings_of_contention(const Profile *profile, Assessment *assessment)
{
    assess_steal(profile, assessment);
    assess_quota(profile, assessment);
}
