/* Findings about CPU time that has no samples. */
#include "profiler/analysis/findings/finding_rules.h"

#define NOTABLE_SHARE 0.01
#define SILENT_PERIODS 100

#define LOSS_REMEDY                                                                                \
    "The recorder did not get the CPU in time. Sample more slowly with -F, raise `ulimit -l` if "  \
    "the rings were shrunk, or leave it a core."

static double gap_share(const Profile *profile, enum gap_kind kind)
{
    return share_of(profile->account.gaps[kind], profile->account.total);
}

static bool is_notable(const Profile *profile, enum gap_kind kind)
{
    return gap_share(profile, kind) >= NOTABLE_SHARE &&
           profile->account.gaps[kind] >
               PERIODS_MISSED_AT_THE_ENDS * profile_source(profile, TIMER_SOURCE)->period;
}

static void add_losses(const Profile *profile, Assessment *assessment)
{
    const struct losses *losses = &profile->sampling.losses;
    if (losses->samples) {
        struct finding *finding = assessment_add(
            assessment, "samples-lost", gap_share(profile, GAP_LOST), LOSS_REMEDY,
            "%s samples, %s of the CPU time, were lost to a full ring between %s and %s.",
            readable_count(losses->samples).text, readable_share(gap_share(profile, GAP_LOST)).text,
            readable_time(losses->first_time).text, readable_time(losses->last_time).text);
        finding->from = losses->first_time;
        finding->until = losses->last_time;
    }
    if (losses->throttles)
        assessment_add(
            assessment, "throttled", gap_share(profile, GAP_THROTTLED),
            "Sample more slowly with -F, or raise kernel.perf_event_max_sample_rate.",
            "The kernel throttled sampling %s time%s, which left out %s of the CPU time.",
            readable_count(losses->throttles).text, plural(losses->throttles),
            readable_share(gap_share(profile, GAP_THROTTLED)).text);
}

static void add_unexplained(const Profile *profile, Assessment *assessment)
{
    const uint64_t *gaps = profile->account.gaps;
    if (is_notable(profile, GAP_SHORT_TASKS))
        assessment_add(
            assessment, "short-processes", gap_share(profile, GAP_SHORT_TASKS),
            profile->recording.by_ptrace
                ? "Sample faster with -F, or allow perf_event, which sees every process."
                : "Sample faster with -F. `report --view processes` has their exact CPU time.",
            "%s of the CPU time (%s) went to processes and threads that ended before their "
            "next sample.",
            readable_share(gap_share(profile, GAP_SHORT_TASKS)).text,
            readable_time(gaps[GAP_SHORT_TASKS]).text);
    if (is_notable(profile, GAP_PARTIAL_PERIODS))
        assessment_add(
            assessment, "partial-periods", gap_share(profile, GAP_PARTIAL_PERIODS),
            profile->recording.by_ptrace
                ? "Sample faster with -F."
                : "Sample faster with -F, or keep the threads on fewer CPUs with taskset.",
            "%s of the CPU time (%s) is what threads ran after their last sample%s.",
            readable_share(gap_share(profile, GAP_PARTIAL_PERIODS)).text,
            readable_time(gaps[GAP_PARTIAL_PERIODS]).text,
            profile->recording.by_ptrace ? "" : " on each CPU");
    if (is_notable(profile, GAP_UNEXPLAINED))
        assessment_add(
            assessment, "time-unexplained", gap_share(profile, GAP_UNEXPLAINED),
            profile->recording.by_ptrace
                ? "A thread must be caught while it runs, by a process that needs a CPU too. "
                  "Record for longer or on a quieter machine, or allow perf_event."
                : "The timer skips a sample when interrupts are off or a hypervisor takes the "
                  "CPU. Record "
                  "on a quieter machine, or more slowly with -F.",
            "%s of the CPU time (%s) has no samples, and no record says why.",
            readable_share(gap_share(profile, GAP_UNEXPLAINED)).text,
            readable_time(gaps[GAP_UNEXPLAINED]).text);
}

/* The causes count together: four times 4 % is no better than once 16 %. */
static void assess_missing_samples(const Profile *profile, Assessment *assessment)
{
    guint first = assessment->findings->len;
    add_losses(profile, assessment);
    guint first_unexplained = assessment->findings->len;
    if (profile->tells.cpu_time)
        add_unexplained(profile, assessment);

    bool degraded = assessment_total_share(assessment, first) > TOLERATED_SHARE;
    bool bad = assessment_total_share(assessment, first_unexplained) > 0.5;
    for (guint i = first; i < assessment->findings->len; i++) {
        struct finding *finding = assessment->findings->pdata[i];
        if (degraded)
            finding->severity = bad && i >= first_unexplained ? VERDICT_BAD : VERDICT_DEGRADED;
    }
}

static void assess_kernel(const Profile *profile, Assessment *assessment)
{
    if (profile->tells.kernel)
        return;
    if (profile->recording.counting_only) {
        assessment_add(
            assessment, "user-space-only", NO_SHARE,
            "For the kernel too, run `sudo sysctl kernel.perf_event_paranoid=1`, or use sudo.",
            "Events are counted in user space only, as kernel.perf_event_paranoid is %d. "
            "CPU time includes the kernel.",
            profile->recording.paranoid);
        return;
    }
    double share = gap_share(profile, GAP_KERNEL);
    struct finding *finding = assessment_add(
        assessment, "user-space-only", share,
        "For kernel frames, run `sudo sysctl kernel.perf_event_paranoid=1`, or record with sudo.",
        "The trace is user space only, as kernel.perf_event_paranoid is %d. The kernel took %s of "
        "the CPU time.",
        profile->recording.paranoid, readable_share(share).text);
    if (share > 0.5)
        finding->severity = VERDICT_DEGRADED;
}

static void assess_bookkeeping(const Profile *profile, Assessment *assessment)
{
    if (is_notable(profile, GAP_SWITCHING))
        assessment_add(
            assessment, "switching", gap_share(profile, GAP_SWITCHING),
            "Part of this is the cost of --waits. For CPU time alone, record without it.",
            "%s of the CPU time (%s) went into switching between threads, where the timer "
            "cannot sample.",
            readable_share(gap_share(profile, GAP_SWITCHING)).text,
            readable_time(profile->account.gaps[GAP_SWITCHING]).text);
    uint64_t lost = profile->sampling.losses.records;
    if (lost && profile->tells.system == SYSTEM_LINUX)
        assessment_add(
            assessment, "records-lost", NO_SHARE, LOSS_REMEDY,
            "%s records of mappings, processes or switches were lost, so names and the CPU "
            "time and waits of single threads may be wrong.",
            readable_count(lost).text)
            ->severity = VERDICT_DEGRADED;
    else if (lost)
        assessment_add(assessment, "records-lost", NO_SHARE, "Record with more or larger buffers.",
                       "Windows lost %s record%s.", readable_count(lost).text, plural(lost));

    if (profile->charges.switches_off_time != NO_TIME && profile->charges.switch_rate)
        assessment_add(
            assessment, "thread-times-estimated", NO_SHARE,
            "The total CPU time and the shares are not affected.",
            "At %s switches a second, switch records were turned off after %s to keep the "
            "cost down. From there, the CPU time of each thread is estimated from samples.",
            readable_count(profile->charges.switch_rate).text,
            readable_time(profile->charges.switches_off_time).text);
}

/* The time at which something last happened that the timer should have seen. */
static uint64_t last_sign_of_life(const Profile *profile)
{
    uint64_t last =
        profile->tells.cpu_time ? 0 : MIN(profile->extent.last_activity, profile->extent.end);
    /* Steal must not hide a timer that went silent for good. */
    double silent = gap_share(profile, GAP_UNEXPLAINED) + gap_share(profile, GAP_STOLEN);
    for (guint i = 0; profile->tells.cpu_time && silent > TOLERATED_SHARE &&
                      i < profile->charges.shortfalls->len;
         i++) {
        const struct shortfall *shortfall = profile_shortfall(profile, i);
        if (shortfall->unsampled > SILENT_PERIODS * profile_source(profile, TIMER_SOURCE)->period)
            last = MAX(last, shortfall->from + shortfall->unsampled / 2);
    }
    return last;
}

static void assess_stop(const Profile *profile, Assessment *assessment)
{
    guint count = profile->sampling.samples->len;
    while (count > 0 && profile_sample(profile, count - 1)->source != TIMER_SOURCE)
        count--;
    uint64_t stop = count ? profile_sample(profile, count - 1)->time : 0;
    uint64_t life = last_sign_of_life(profile);
    if (!count || !profile->file.finished ||
        life < stop + MAX(SILENT_PERIODS * profile_source(profile, TIMER_SOURCE)->period,
                          profile->extent.duration / 50))
        return;
    double share = share_of(profile->extent.end - stop, profile->extent.duration);
    struct finding *finding = assessment_add(
        assessment, "samples-stop", share,
        "Something else took the profiling interrupt, or turned sampling off. End other profilers "
        "and record again; until then, use --range.",
        "The samples stop at %s, while other records go on until %s. The last %s of the trace has "
        "none.",
        readable_time(stop).text,
        readable_time(profile->tells.cpu_time ? profile->extent.end : life).text,
        readable_share(share).text);
    finding->from = stop;
    finding->until = profile->extent.end;
    if (share > TOLERATED_SHARE)
        finding->severity = share > 0.5 ? VERDICT_BAD : VERDICT_DEGRADED;
}

void findings_of_time(const Profile *profile, Assessment *assessment)
{
    assess_missing_samples(profile, assessment);
    assess_stop(profile, assessment);
    assess_kernel(profile, assessment);
    assess_bookkeeping(profile, assessment);
}
