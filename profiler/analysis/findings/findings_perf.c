/* Findings about a recording by perf, which has no task clock and no readings to check against. */
#include "profiler/analysis/findings/finding_rules.h"
#include "profiler/analysis/model/counter_totals.h"

#define MUCH 0.25

enum {
    EVENTS_LISTED = 5,
    COUNTERS_OF_ANY_CPU = 2,
};

static uint64_t all_samples(const Profile *profile)
{
    return profile->sampling.samples->len;
}

static enum verdict degraded_above(double share, double tolerated)
{
    return share > tolerated ? VERDICT_DEGRADED : VERDICT_GOOD;
}

static void assess_file(const Profile *profile, Assessment *assessment)
{
    if (profile->origin.was_cut)
        assessment_add(assessment, "unfinished", NO_SHARE,
                       "What it holds is right. perf writes the build ids last, unless it is given "
                       "--buildid-mmap, so end it with Ctrl-C and copy the file whole.",
                       "The perf.data file is unfinished: perf was killed or still runs, or the "
                       "file was cut short.")
            ->severity = VERDICT_DEGRADED;
    if (profile->origin.left_out_children)
        assessment_add(assessment, "children-left-out", NO_SHARE,
                       "perf follows none with --per-thread, with -i, or for a group with :S. "
                       "Record without those.",
                       "The target started threads or processes that perf did not follow. Their "
                       "work is in no figure.")
            ->severity = VERDICT_DEGRADED;
    if (profile->origin.kept_only_end)
        assessment_add(assessment, "window", NO_SHARE,
                       "Totals are those of this stretch, and not of the whole job.",
                       "perf ran with --overwrite, so each CPU has only its last samples.");
    if (profile->tells.no_times && !profile->recording.counting_only)
        assessment_add(assessment, "no-times", NO_SHARE, "Record with `perf record -T`.",
                       "The samples have no times, so a timeline shows only their order.");
    if (*profile->origin.skipped)
        assessment_add(assessment, "parts-skipped", NO_SHARE, "`perf script` reads those.",
                       "These parts of the perf.data file were not read: %s.",
                       profile->origin.skipped);
}

static void assess_losses(const Profile *profile, Assessment *assessment)
{
    const struct losses *losses = &profile->sampling.losses;
    double share = share_of(losses->samples, losses->samples + all_samples(profile));
    if (!losses->samples)
        return;
    struct finding *finding = assessment_add(
        assessment, "samples-lost", share,
        "Give perf larger rings with -m, or sample more slowly with -F.",
        "%s samples, %s of all, were lost between %s and %s. Totals are too low by that much.",
        readable_count(losses->samples).text, readable_share(share).text,
        readable_time(losses->first_time).text, readable_time(losses->last_time).text);
    finding->from = losses->first_time;
    finding->until = losses->last_time;
    finding->severity = degraded_above(share, TOLERATED_SHARE);
}

static void assess_throttling(const Profile *profile, Assessment *assessment)
{
    uint64_t count = profile->sampling.losses.throttles;
    uint64_t longest = profile->sampling.losses.throttled_time;
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        count += profile_counter(profile, i)->throttles;
        longest = MAX(longest, profile_counter(profile, i)->throttled_time);
    }
    uint64_t cpus = profile->recording.system_wide ? MAX(profile->machine.cpu_count, 1) : 1;
    double share = MIN(share_of(longest, profile->extent.duration * cpus), 1);
    if (count)
        assessment_add(assessment, "throttled", share,
                       "Sample more slowly with -F, or raise kernel.perf_event_max_sample_rate.",
                       "The kernel throttled sampling %s time%s. Over all CPUs, one event was off "
                       "for up to %s, so its total may be too low.",
                       readable_count(count).text, plural(count), readable_time(longest).text)
            ->severity = degraded_above(share, TOLERATED_SHARE);
}

static void assess_silent_events(const Profile *profile, Assessment *assessment)
{
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned count = 0;
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct counter *counter = profile_counter(profile, i);
        if (profile_source(profile, counter->source)->samples == 0 && count++ < EVENTS_LISTED)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", counter->about.name);
    }
    if (count)
        assessment_add(assessment, "event-unsampled", NO_SHARE,
                       "It may be too rare for its period, or belong to a type of core that was "
                       "not used, or its counter does not work. `perf stat` tells which.",
                       "There are no samples of %s%s, so the total is unknown, and not 0.",
                       names->str, count > EVENTS_LISTED ? " and more" : "");
}

static void assess_turns(const Profile *profile, Assessment *assessment)
{
    unsigned count = 0;
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct meta_counter *about = &profile_counter(profile, i)->about;
        count += about->type != PERF_TYPE_SOFTWARE && about->type != PERF_TYPE_TRACEPOINT;
    }
    if (count > COUNTERS_OF_ANY_CPU)
        assessment_add(assessment, "multiplexed", NO_SHARE,
                       "Shares are right. For totals, sample fewer events at once.",
                       "%u events may have taken turns on the counters, which the file does not "
                       "tell. Their totals would then be too low.",
                       count);
}

/* perf opens an event of a hybrid CPU once for each type of core, and a view shows one event. */
static void assess_core_types(const Profile *profile, Assessment *assessment)
{
    const struct source *shown = profile_source(profile, profile->sampling.main_source);
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct counter *counter = profile_counter(profile, i);
        if (counter->source != profile->sampling.main_source || !counter->about.one_core_type)
            continue;
        double share =
            1 -
            shown->total / counter_total_on_all_cores(profile, profile_run(profile, 0), i).value;
        if (share > 0)
            assessment_add(assessment, "core-types-apart", share,
                           "Give --source with the other type's event to see the rest.",
                           "The report shows %s. Another %s of that event was sampled on other "
                           "types of core.",
                           shown->name, readable_share(share).text)
                ->severity = degraded_above(share, TOLERATED_SHARE);
    }
}

static void assess_kernel_only(const Profile *profile, Assessment *assessment)
{
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct counter *counter = profile_counter(profile, i);
        if (counter->source == profile->sampling.main_source && !counter->about.user)
            assessment_add(assessment, "kernel-only", NO_SHARE,
                           "For the program's own code too, record without :k or --all-kernel.",
                           "The report shows %s, which perf sampled only in the kernel.",
                           counter->about.name);
    }
}

static void assess_idle_cpus(const Profile *profile, Assessment *assessment)
{
    uint64_t all = 0;
    uint64_t idle = 0;
    for (guint i = 0; i < profile->sampling.samples->len; i++) {
        const struct sample *sample = profile_sample(profile, i);
        uint64_t weight =
            sample->source == profile->sampling.main_source ? profile_sample_period(profile, i) : 0;
        all += weight;
        idle += profile_thread(profile, sample->thread)->tid == 0 ? weight : 0;
    }
    double share = share_of(idle, all);
    if (share >= NOTABLE_STACK_SHARE)
        assessment_add(assessment, "idle-samples", share,
                       "Leave them out with --filter '[pid]:<>0'.",
                       "%s of the report is CPUs that had nothing to run, as the process swapper.",
                       readable_share(share).text)
            ->severity = degraded_above(share, 0.5);
}

/* Only switches can show time without samples. */
static void assess_unsampled(const Profile *profile, Assessment *assessment)
{
    const struct account *account = &profile->account;
    double share =
        share_of(account->total - account->sampled - account->gaps[GAP_LOST], account->total);
    if (account->sampled && share > TOLERATED_SHARE)
        assessment_add(assessment, "time-unexplained", share,
                       "perf's events may have been off for a while, or the threads were too short "
                       "for its rate.",
                       "%s of the time that the switches show on a CPU has no samples.",
                       readable_share(share).text)
            ->severity = degraded_above(share, MUCH);
}

static void assess_first_callers(const Profile *profile, Assessment *assessment)
{
    double share = MIN(share_of(profile->sampling.frame_pointer_stacks, all_samples(profile)), 1);
    if (!profile->tells.stack_roots && share >= NOTABLE_STACK_SHARE)
        assessment_add(assessment, "callers-lost", share,
                       "Self shares are right. Record with `perf record --call-graph dwarf`.",
                       "%s of stacks lack the caller of the sampled function, which had no frame "
                       "at that moment.",
                       readable_share(share).text)
            ->severity = degraded_above(share, MUCH);
}

void findings_of_perf(const Profile *profile, Assessment *assessment)
{
    assess_file(profile, assessment);
    if (!profile->tells.kernel && (all_samples(profile) || profile->recording.counting_only))
        assessment_add(
            assessment, "user-space-only", NO_SHARE,
            "For the kernel too, run perf with sudo, and without :u.",
            "perf recorded user space only.%s",
            profile->recording.counting_only ? "" : " The file does not tell the kernel's share.");
    if (!profile->tells.no_readings || profile->counting.runs->len == 0)
        return;
    assess_losses(profile, assessment);
    assess_throttling(profile, assessment);
    assess_silent_events(profile, assessment);
    assess_turns(profile, assessment);
    assess_core_types(profile, assessment);
    assess_kernel_only(profile, assessment);
    assess_idle_cpus(profile, assessment);
    assess_unsampled(profile, assessment);
    assess_first_callers(profile, assessment);
}

void findings_advise_perf(Assessment *assessment)
{
    static const char *const remedies[][2] = {
        {"no-samples", "Record more work, or sample faster with -F."},
        {"script-unnamed", "perf does not read a script's frames. `truecycle record` does, for "
                           "Python, Java and Node."},
        {"no-wakers", "`truecycle record --waits` has them."},
        {"waits-unseen", "That takes `-e context-switches/period=1/ --call-graph dwarf`. A wait "
                         "that began before the recording never has one."},
        {"counter-missing", "`perf list` shows what that machine can count."},
    };
    for (guint i = 0; i < assessment->findings->len; i++) {
        struct finding *finding = assessment->findings->pdata[i];
        for (size_t k = 0; k < G_N_ELEMENTS(remedies); k++) {
            if (g_str_equal(finding->code, remedies[k][0])) {
                g_free(finding->remedy);
                finding->remedy = g_strdup(remedies[k][1]);
            }
        }
    }
}
