/* Findings about a recording that was made by ptrace. */
#include "profiler/analysis/findings/finding_rules.h"

#define SHORTEST_JUDGED_NS (100 * MS)

static void introduce(const Profile *profile, Assessment *assessment)
{
    const struct meta_recording *recording = &profile->recording;
    g_autofree char *remedy = g_strdup_printf("For counters, %s.", recording->enabling);
    assessment_add(
        assessment, "ptrace-backend", NO_SHARE, remedy,
        "The ptrace backend ran%s%s. It has no counters, such as cycles or instructions. %s",
        *recording->refusal ? ", as " : "", recording->refusal,
        recording->counting_only
            ? "The figures are from the kernel's own accounts."
            : "It sees no kernel functions: their time goes to the system call, or to "
              "the code that faulted. It misses most processes that end within "
              "milliseconds.");
}

static void assess_holding(const Profile *profile, Assessment *assessment)
{
    double slowdown = share_of(profile->charges.stops.held_time, profile->account.cpu_time);
    if (slowdown > TOLERATED_SHARE && profile->account.cpu_time >= SHORTEST_JUDGED_NS)
        assessment_add(assessment, "slowdown", slowdown / (1 + slowdown),
                       "Sample more slowly with -F.",
                       "Threads stood still for their samples, and so took about %.0f %% longer. "
                       "The CPU time does not include that.",
                       slowdown * 100);
}

static void assess_unaccounted(const Profile *profile, Assessment *assessment)
{
    uint64_t time = profile->charges.stops.unaccounted_time;
    if (share_of(time, time + profile->account.cpu_time) > TOLERATED_SHARE)
        assessment_add(
            assessment, "children-unaccounted", NO_SHARE,
            "Allow perf_event, which counts every process.",
            "The totals are too low, by up to about %s of CPU time. A process ignores the ends of "
            "its children, so the kernel keeps no account of those that were not seen.",
            readable_time(time / MAX(profile->counting.runs->len, 1)).text)
            ->severity = VERDICT_DEGRADED;
}

void findings_of_ptrace(const Profile *profile, Assessment *assessment)
{
    const struct meta_stops *stops = &profile->charges.stops;
    if (!profile->recording.by_ptrace)
        return;
    introduce(profile, assessment);
    assess_holding(profile, assessment);
    assess_unaccounted(profile, assessment);
    if (stops->cut_calls)
        assessment_add(
            assessment, "calls-cut", NO_SHARE,
            "Most programs then call again. If this one has misbehaved, allow perf_event.",
            "Samples may have cut %u system call%s short, as a signal would, and that could not be "
            "undone.",
            stops->cut_calls, plural(stops->cut_calls));
    if (stops->was_killed)
        assessment_add(assessment, "samples-stop", NO_SHARE,
                       "Record again, and leave the process stack-sampler alone.",
                       "The process that followed the target was killed. Nothing after that is "
                       "known.")
            ->severity = VERDICT_BAD;
    if (stops->doubtful_execs)
        assessment_add(assessment, "rights-withheld", NO_SHARE,
                       "If such a program has failed, record again. The chance is small for each.",
                       "A sample fell into the start of %u program%s that could not be started "
                       "anew. One that is set-uid has then run without its rights.",
                       stops->doubtful_execs, plural(stops->doubtful_execs))
            ->severity = VERDICT_DEGRADED;
}
