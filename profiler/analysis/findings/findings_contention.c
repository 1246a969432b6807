/* Findings about a CPU that was withheld. */
#include "pmu/contention.h"
#include "profiler/analysis/findings/finding_rules.h"

#define LEAST_CROWDED_NS (200 * MS)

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
            "A cgroup's CPU quota held the target's group back %s time%s, for %s.",
            readable_count(taken->throttled_periods).text, plural(taken->throttled_periods),
            readable_time(taken->throttled).text);
}

/* Where the trace has no switches, a machine that others kept busy is all the evidence there is. */
static void assess_crowding(const Profile *profile, Assessment *assessment)
{
    const struct meta_contention *taken = &profile->charges.contention;
    uint64_t elapsed = profile->extent.end - profile->extent.begin;
    uint64_t own = profile->account.cpu_time;
    if (taken->throttled_periods || profile->recording.timers_on_cpus || own == NO_TIME ||
        elapsed < LEAST_CROWDED_NS || profile->counting.runs->len > 1)
        return;
    uint64_t waited = profile->tells.waits ? profile->waiting.inactive_time : taken->preempted;
    double cpus = profile->machine.cpu_count;
    double others = share_of(taken->busy - MIN(taken->busy, own), elapsed);
    bool is_full = share_of(taken->busy + taken->steal, elapsed) > 0.95 * cpus && others > cpus / 2;
    bool has_waited = waited > own / 2 && waited > LEAST_CROWDED_NS / 2;
    bool can_tell = profile->tells.waits ||
                    (!profile->recording.counting_only && !profile->recording.by_ptrace &&
                     profile->charges.switches_off_time == NO_TIME);
    if (!has_waited && (can_tell || !is_full))
        return;
    g_autofree char *what =
        has_waited ? g_strdup_printf("Threads were ready to run, but waited %s for a CPU",
                                     readable_time(waited).text)
                   : g_strdup("All CPUs were busy, so the target has probably waited for one");
    if (profile->origin.recorder) {
        assessment_add(assessment, "waited-for-cpu", NO_SHARE,
                       "The file does not tell whether other programs or the target's own threads "
                       "had the CPUs.",
                       "%s.", what);
        return;
    }
    assessment_add(assessment, "waited-for-cpu", NO_SHARE,
                   others > 0.5 ? "Elapsed time is longer than the work needs. Repeat the run on a "
                                  "machine that is less busy."
                                : "The target has more busy threads than CPUs that it may use.",
                   "%s. It had %.2f of the %u CPUs, and other programs had %.2f.", what,
                   share_of(own, elapsed), profile->machine.cpu_count, others);
}

void findings_of_contention(const Profile *profile, Assessment *assessment)
{
    assess_steal(profile, assessment);
    assess_quota(profile, assessment);
    assess_crowding(profile, assessment);
}
