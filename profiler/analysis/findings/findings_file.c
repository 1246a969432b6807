/* Findings about the trace as a file, and about how it was recorded. */
#include "profiler/analysis/findings/finding_rules.h"

enum {
    FEW_SAMPLES = 100
};

static uint64_t longest_thread_time(const Profile *profile)
{
    uint64_t longest = 0;
    for (guint i = 0; i < profile->tasks.threads->len; i++)
        longest = MAX(longest, profile_thread(profile, i)->switched_time);
    return longest;
}

static void explain_no_samples(const Profile *profile, Assessment *assessment)
{
    uint64_t period = profile_source(profile, TIMER_SOURCE)->period;
    const struct account *account = &profile->account;
    const char *remedy = "Record again. If it recurs, report it with `truecycle dump --counts`.";
    g_autofree char *why = NULL;

    if (!profile->file.finished && profile->charges.task_clock == NO_TIME) {
        why = g_strdup("it ends before any was written");
        remedy = "If the recording is still running, try again in a second.";
    } else if (profile->origin.recorder) {
        why = g_strdup(profile->sampling.losses.samples ? "all were lost" : "perf took none");
    } else if (period == 0 && !profile->sampling.asked_for_samples) {
        why = g_strdup("profiling was never enabled in it");
        remedy = "Record with CPU sampling on, as `wpr -start CPU` does.";
    } else if (profile->tells.system == SYSTEM_WINDOWS && profile->sampling.samples->len > 0) {
        why = g_strdup("every CPU was idle whenever it was sampled");
        remedy = "Record while the work is being done.";
    } else if (profile->recording.delay_was_cut) {
        why = g_strdup_printf("the end came after %s, before --delay was over",
                              readable_time(profile->recording.delay).text);
        remedy = "Unless the target ended too early, give a shorter --delay.";
    } else if (account->gaps[GAP_HIDDEN] > account->total / 2) {
        why = g_strdup("the work was done by a program that could not be profiled");
        remedy = "See outside-counters.";
    } else if (profile->extent.left_out.time > account->total + period) {
        why = g_strdup("the work was done by descendants that --no-children left out");
        remedy = "Record without --no-children.";
    } else if (profile->sampling.losses.samples > 0) {
        why = g_strdup("all were lost");
        remedy = "See samples-lost.";
    } else if (profile->tells.cpu_time && account->gaps[GAP_KERNEL] > account->total / 2) {
        why =
            g_strdup_printf("its %s of CPU time were spent in the kernel, which may not be sampled",
                            readable_time(account->cpu_time).text);
        remedy = "See user-space-only.";
    } else if (profile->tells.cpu_time && longest_thread_time(profile) < 3 * period) {
        why = g_strdup_printf("the target used %s of CPU time in %s, and no thread ran for the %s "
                              "between two samples",
                              readable_time(account->cpu_time).text,
                              readable_time(profile->extent.duration).text,
                              readable_time(period).text);
        remedy = "Record more work, or sample faster with -F. A program that mostly "
                 "waits has no CPU time to show.";
    } else {
        why = g_strdup("profiling was enabled, but no sample arrived");
        if (profile->tells.system == SYSTEM_WINDOWS)
            remedy = "Another profiler, an anti-virus program or a hypervisor may hold the "
                     "profiling interrupt. End it and record again.";
    }
    assessment_add(assessment, "no-samples", NO_SHARE, remedy, "The trace has no samples: %s.", why)
        ->severity = VERDICT_BAD;
}

static bool has_generated_code(const Profile *profile)
{
    for (guint i = 0; i < profile->code.modules->len; i++)
        if (profile_module(profile, i)->kind == FRAME_GENERATED)
            return true;
    return false;
}

static void assess_wholeness(const Profile *profile, Assessment *assessment)
{
    const struct etl_damage *damage = &profile->file.damage;
    bool was_cut = damage->buffers < profile->file.header.buffers_written;

    if (!profile->file.finished)
        assessment_add(
            assessment, "unfinished", NO_SHARE,
            was_cut ? "Copy the file again, whole."
                    : "What it holds is right. For the rest, let the recording finish, or "
                      "free disk space and record again.",
            "The trace is unfinished and ends at %s: %s.",
            readable_time(profile->extent.duration).text,
            was_cut ? "the file was cut short"
                    : "it is still being recorded, or the recorder was killed or could not "
                      "write")
            ->severity = VERDICT_DEGRADED;

    if (damage->damaged_buffers || (damage->unread_bytes && (profile->file.finished || was_cut)))
        assessment_add(
            assessment, "damaged", NO_SHARE, "Copy the file again, or record anew.",
            "The file is damaged: %u of its %u buffers and its last %s bytes cannot be read.%s",
            damage->damaged_buffers, damage->buffers, readable_count(damage->unread_bytes).text,
            has_generated_code(profile)
                ? " Generated code at a reused address may have the name of what was there before."
                : "")
            ->severity = VERDICT_DEGRADED;
}

static void assess_settings(const Profile *profile, Assessment *assessment)
{
    const struct meta_recording *recording = &profile->recording;
    uint64_t period = profile_source(profile, TIMER_SOURCE)->period;

    if (profile->tells.system == SYSTEM_LINUX && !recording->by_ptrace && period &&
        (period % 100000 == 0 || 1000000 % period == 0))
        assessment_add(
            assessment, "round-rate", NO_SHARE, "Use a prime rate, such as -F 997 or 9973.",
            "A sample every %s can fall into step with a program that repeats itself, and "
            "then misses or exaggerates whole functions.",
            readable_time(period).text);
    if (recording->ring_bytes < recording->wanted_ring_bytes)
        assessment_add(assessment, "rings-shrunk", NO_SHARE,
                       "Should samples be lost, raise `ulimit -l` or kernel.perf_event_mlock_kb.",
                       "The locked-memory limit shrank the rings to %u KB a CPU, from %u KB.",
                       recording->ring_bytes / 1024, recording->wanted_ring_bytes / 1024);
}

void findings_of_file(const Profile *profile, Assessment *assessment)
{
    uint64_t samples = profile_source(profile, profile->sampling.main_source)->samples;
    assess_wholeness(profile, assessment);
    if (profile->recording.counting_only)
        return;
    if (samples == 0)
        explain_no_samples(profile, assessment);
    else if (samples < FEW_SAMPLES)
        assessment_add(assessment, "few-samples", NO_SHARE,
                       "Record more work, or sample faster with -F.",
                       "With %s sample%s, shares can be off by 10 points or more.",
                       readable_count(samples).text, plural(samples));
    assess_settings(profile, assessment);
}
