/* Findings about counters, from their behaviour alone. */
#include <math.h>

#include "profiler/analysis/findings/finding_rules.h"
#include "profiler/analysis/model/counter_totals.h"
#include "profiler/analysis/model/metrics.h"

#define DOCTOR "Run `truecycle doctor` to see in which modes this counter works."

/* The counters that one finding is about, and the first run in which each of them showed it. */
struct subjects {
    GString *names;
    unsigned count;
    size_t first;
    const struct run *run;
};

typedef bool counter_test(const Profile *profile, const struct run *run, size_t counter);

static struct subjects find_subjects(const Profile *profile, counter_test *test, GString *names)
{
    struct subjects subjects = {g_string_truncate(names, 0)};
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct meta_counter *about = &profile_counter(profile, i)->about;
        for (guint run = 0; !*about->problem && run < profile->counting.runs->len; run++) {
            if (!test(profile, profile_run(profile, run), i))
                continue;
            g_string_append_printf(names, "%s%s", subjects.count ? ", " : "", about->name);
            if (subjects.count++ == 0) {
                subjects.first = i;
                subjects.run = profile_run(profile, run);
            }
            break;
        }
    }
    return subjects;
}

static bool is_dead(const Profile *profile, const struct run *run, size_t counter)
{
    return pmu_diagnosis_health(&run->diagnoses[counter]) == PMU_DEAD;
}

static bool is_starved(const Profile *profile, const struct run *run, size_t counter)
{
    return pmu_diagnosis_health(&run->diagnoses[counter]) == PMU_STARVED;
}

static bool has_stopped(const Profile *profile, const struct run *run, size_t counter)
{
    return run->diagnoses[counter].stopped.count && !is_dead(profile, run, counter);
}

static bool is_multiplexed(const Profile *profile, const struct run *run, size_t counter)
{
    if (profile_counter(profile, counter)->about.one_core_type)
        return counter_total(profile, run, counter).scaled;
    return pmu_diagnosis_health(&run->diagnoses[counter]) == PMU_MULTIPLEXED;
}

static bool leaves_cpi_in_doubt(const Profile *profile, const struct run *run, size_t counter)
{
    return is_multiplexed(profile, run, counter) &&
           pmu_role_always_counts(profile_counter(profile, counter)->role) &&
           counter_total(profile, run, counter).margin > TOLERATED_SHARE;
}

static bool is_silent(const Profile *profile, const struct run *run, size_t counter)
{
    const struct pmu_reading *last = &run->diagnoses[counter].last;
    return last->value == 0 && last->running > 0 && !counter_total(profile, run, counter).known &&
           !is_dead(profile, run, counter) &&
           !counter_totals_are_cut_off(run->cpu_time, run->hidden_time);
}

static bool is_throttled(const Profile *profile, const struct run *run, size_t counter)
{
    return profile_counter(profile, counter)->throttles > 0;
}

static double samples_due(const Profile *profile, const struct run *run, size_t counter)
{
    uint32_t source = profile_counter(profile, counter)->source;
    return source ? share_of(run->diagnoses[counter].last.value,
                             profile_source(profile, source)->period)
                  : 0;
}

static bool lacks_samples(const Profile *profile, const struct run *run, size_t counter)
{
    double due = samples_due(profile, run, counter);
    const struct source *source =
        profile_source(profile, profile_counter(profile, counter)->source);
    double got = source_periods(source, source->sampled);
    /* Each thread leaves up to a period on every CPU that it has run on. */
    double left = 0;
    for (guint i = 1; got < due && i < profile->tasks.threads->len; i++)
        left += MAX(profile_thread(profile, i)->cpus, 1);
    return profile->file.finished && !profile->extent.dropped.details && due >= 50 &&
           fabs(got - due) > due / 10 + left;
}

static void add_dead(const Profile *profile, Assessment *assessment, struct subjects dead)
{
    struct metrics metrics = metrics_compute(profile);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s counted 0 while ", dead.names->str);
    if (metrics.of[METRIC_CYCLES].known)
        g_string_append_printf(text, "cycles counted %s",
                               readable_large(metrics.of[METRIC_CYCLES].value).text);
    else
        g_string_append(text, "the target ran");

    bool is_reference = profile_counter(profile, dead.first)->role == PMU_ROLE_REF_CYCLES;
    g_string_append(text, is_reference ? ", so the frequency ratio is unknown. A tool that relies "
                                         "on reference cycles would print \"CPU time: 0 s\"."
                                       : ", so CPI is unknown.");
    assessment_add(assessment, "counter-dead", NO_SHARE, DOCTOR,
                   "%s CPU time (%s) comes from the task clock and is not affected.", text->str,
                   readable_seconds(metrics.of[METRIC_CPU_TIME].value).text)
        ->severity = VERDICT_DEGRADED;
}

static void place_in_time(struct finding *finding, const struct pmu_stretch *stretch,
                          const struct run *run)
{
    finding->severity = VERDICT_DEGRADED;
    finding->from = stretch->count ? stretch->from : run->start;
    finding->until = stretch->count ? stretch->until : run->end;
}

static void add_starved(Assessment *assessment, struct subjects starved)
{
    const struct pmu_diagnosis *diagnosis = &starved.run->diagnoses[starved.first];
    struct finding span;
    place_in_time(&span, &diagnosis->starved, starved.run);
    double share = 1 - pmu_diagnosis_coverage(diagnosis);

    place_in_time(
        assessment_add(assessment, "pmu-starved", share,
                       "Look for another profiler, a monitoring agent or a virtual machine "
                       "with pinned events, and record again without it.",
                       "Something else had the PMU %s %s to %s: %s did not run for %s of "
                       "the CPU time. Their totals are scaled from the rest, if any. CPU time "
                       "and the timer's samples are not affected.",
                       diagnosis->starved.count > 1 ? "on and off from" : "from",
                       readable_time(span.from).text, readable_time(span.until).text,
                       starved.names->str, readable_share(share).text),
        &diagnosis->starved, starved.run);
}

static void add_stopped(Assessment *assessment, struct subjects stopped)
{
    const struct pmu_stretch *stretch = &stopped.run->diagnoses[stopped.first].stopped;
    double share = share_of(stretch->cpu_time, stopped.run->cpu_time);
    place_in_time(
        assessment_add(assessment, "counter-stopped", share,
                       "Something may program the PMU behind the kernel's back, such as "
                       "firmware or another tool's driver. " DOCTOR,
                       "%s stood still from %s to %s, %s of the CPU time, though the kernel "
                       "says that it ran. CPU time is not affected.",
                       stopped.names->str, readable_time(stretch->from).text,
                       readable_time(stretch->until).text, readable_share(share).text),
        stretch, stopped.run);
}

static void assess_faults(const Profile *profile, Assessment *assessment, GString *names)
{
    struct subjects found = find_subjects(profile, is_dead, names);
    if (found.count)
        add_dead(profile, assessment, found);
    found = find_subjects(profile, is_starved, names);
    if (found.count)
        add_starved(assessment, found);
    found = find_subjects(profile, has_stopped, names);
    if (found.count)
        add_stopped(assessment, found);

    found = find_subjects(profile, counter_has_wrong_rate, names);
    if (found.count)
        assessment_add(
            assessment, "ref-rate", NO_SHARE,
            "The event counts another clock, as 0x13c does on most Intel CPUs; see "
            "`truecycle list --cpu`. It is not used for the frequency ratio.",
            "%s ticked at %.3g GHz of CPU time, far from the nominal %.3g GHz.", names->str,
            counter_total(profile, found.run, found.first).value / (double)found.run->cpu_time,
            (double)profile->machine.nominal_hz / 1e9);
}

static void assess_turns(const Profile *profile, Assessment *assessment, GString *names)
{
    bool is_grave = find_subjects(profile, leaves_cpi_in_doubt, names).count;
    struct subjects found = find_subjects(profile, is_multiplexed, names);
    if (!found.count)
        return;
    const struct counter *first = profile_counter(profile, found.first);
    double coverage = first->about.one_core_type
                          ? counter_total(profile, found.run, found.first).coverage
                          : pmu_diagnosis_coverage(&found.run->diagnoses[found.first]);
    assessment_add(assessment, "multiplexed", 1 - coverage,
                   "Scaling assumes that the program behaved the same throughout, so each such "
                   "total has a margin. For exact totals, count fewer events at once.",
                   "%s took turns on the counters%s; the first ran for %s of the CPU time. Their "
                   "totals are scaled.",
                   names->str, first->about.takes_turns ? "" : " with someone else's events",
                   readable_share(coverage).text)
        ->severity = is_grave ? VERDICT_DEGRADED : VERDICT_GOOD;
}

static void assess_precision(const Profile *profile, Assessment *assessment, GString *names)
{
    if (find_subjects(profile, is_silent, names).count)
        assessment_add(
            assessment, "counter-silent", NO_SHARE,
            "`truecycle list` tries each event on a workload that should trigger it.",
            "%s ran but counted nothing. Either it never happened, or this CPU accepts the "
            "event without implementing it.",
            names->str);
    if (find_subjects(profile, is_throttled, names).count)
        assessment_add(assessment, "throttled", NO_SHARE,
                       "Give it a longer :period=N, or raise kernel.perf_event_max_sample_rate.",
                       "The kernel throttled the sampling of %s, which also stops the count.",
                       names->str);

    struct subjects found = find_subjects(profile, lacks_samples, names);
    if (found.count) {
        uint32_t source = profile_counter(profile, found.first)->source;
        assessment_add(
            assessment, "counter-samples-off", NO_SHARE,
            "Each sample is weighed as the counted total over the samples, so sums are "
            "right. Single functions are less certain.",
            "%s gave other numbers of samples than the period implies: the first %s, where "
            "%s were due.",
            names->str, readable_count(profile_source(profile, source)->samples).text,
            readable_count((uint64_t)samples_due(profile, found.run, found.first)).text);
    }
}

/* One finding for each reason. */
static void assess_missing(const Profile *profile, Assessment *assessment, GString *names)
{
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const char *problem = profile_counter(profile, i)->about.problem;
        bool told = !*problem || profile_counter(profile, i)->role == PMU_ROLE_SWITCHES;
        g_string_truncate(names, 0);
        for (guint k = 0; !told && k < profile->counting.counters->len; k++) {
            const struct meta_counter *other = &profile_counter(profile, k)->about;
            if (other->problem != problem)
                continue;
            told = k < i;
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", other->name);
        }
        if (!told)
            assessment_add(
                assessment, "counter-missing", NO_SHARE,
                "CPU time does not depend on them. `truecycle doctor` shows what works here.",
                "There are no %s: %s.", names->str, problem);
    }
}

void findings_of_counters(const Profile *profile, Assessment *assessment)
{
    g_autoptr(GString) names = g_string_new(NULL);
    if (profile->recording.simulated)
        assessment_add(assessment, "simulated", NO_SHARE, "Leave out --backend for real counts.",
                       "The CPU and its counters are simulated by %s. Times and stacks are real.",
                       profile->recording.backend);
    assess_faults(profile, assessment, names);
    assess_turns(profile, assessment, names);
    assess_precision(profile, assessment, names);
    if (!profile->recording.by_ptrace)
        assess_missing(profile, assessment, names);
}
