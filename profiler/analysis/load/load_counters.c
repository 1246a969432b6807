#include "profiler/analysis/load/load_counters.h"

#include "base/time_units.h"
#include "pmu/events/event.h"
#include "profiler/analysis/model/counter_totals.h"

static void start_run(Profile *profile, uint64_t time)
{
    struct run run = {.start = time,
                      .end = time,
                      .usage = {NO_TIME, NO_TIME, NO_TIME},
                      .diagnoses = g_new0(struct pmu_diagnosis, profile->counting.counters->len)};
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct counter *counter = profile_counter(profile, i);
        const struct meta_counter *about = &counter->about;
        run.diagnoses[i] = (struct pmu_diagnosis){counter->role, about->user, about->kernel,
                                                  about->takes_turns, about->one_core_type};
        run.diagnoses[i].window_start.time = run.diagnoses[i].previous_start.time = time;
    }
    g_array_append_val(profile->counting.runs, run);
}

static void load_counts(Profile *profile, struct run *run, const struct meta_counts *counts,
                        uint64_t time)
{
    struct pmu_totals totals = {.cpu_time = counts->cpu_time, .hidden_time = run->hidden_time};
    size_t count =
        MIN(profile->counting.counters->len, MIN(counts->values.count, counts->running.count));
    for (size_t i = 0; i < count; i++) {
        totals.values[i] = ((const uint64_t *)counts->values.items)[i];
        totals.running[i] = ((const uint64_t *)counts->running.items)[i];
    }
    for (unsigned core = 0; run->by_core && core < PMU_MAX_CORE_TYPES; core++)
        totals.core_times[core] = run->by_core[core].cpu_time;
    uint64_t samples = profile_source(profile, TIMER_SOURCE)->samples;
    pmu_diagnoses_feed(run->diagnoses, count, time, &totals, profile->tells.kernel ? 0 : samples);
    run->end = time;
    run->cpu_time = counts->cpu_time;
    if (counts->ends_interval)
        (void)PROFILE_ADD(
            profile->counting.intervals,
            (struct interval){profile->counting.runs->len - 1, time - run->start, totals});
}

static void load_core_counts(Profile *profile, struct run *run,
                             const struct meta_core_counts *counts)
{
    if (counts->core_type >= PMU_MAX_CORE_TYPES)
        return;
    if (!run->by_core)
        run->by_core = g_new0(struct pmu_totals, PMU_MAX_CORE_TYPES);
    struct pmu_totals *totals = &run->by_core[counts->core_type];
    profile->counting.core_types[counts->core_type] = counts->name;
    totals->cpu_time += counts->cpu_time;
    for (size_t i = 0; i < MIN(PMU_MAX_EVENTS, MIN(counts->values.count, counts->running.count));
         i++) {
        totals->values[i] += ((const uint64_t *)counts->values.items)[i];
        totals->running[i] += ((const uint64_t *)counts->running.items)[i];
    }
}

static void load_throttle(Profile *profile, const struct meta_throttle *throttle)
{
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        struct counter *counter = profile_counter(profile, i);
        if (throttle->source && counter->about.source == throttle->source) {
            counter->throttles += throttle->count;
            counter->throttled_time += throttle->duration;
        }
    }
}

void load_counters_apply(Profile *profile, const struct meta *meta, uint64_t time)
{
    struct run *run =
        profile->counting.runs->len ? profile_run(profile, profile->counting.runs->len - 1) : NULL;
    struct meta_contention *contention = &profile->charges.contention;

    if (meta->kind == META_COUNTER && !run && profile->counting.counters->len < PMU_MAX_EVENTS) {
        (void)PROFILE_ADD(profile->counting.counters,
                          (struct counter){meta->counter, pmu_role_named(meta->counter.role),
                                           pmu_type_is_software(meta->counter.type)});
    } else if (meta->kind == META_RUN) {
        start_run(profile, time);
    } else if (meta->kind == META_COUNTS && run) {
        load_counts(profile, run, &meta->counts, time);
    } else if (meta->kind == META_CORE_COUNTS && run) {
        load_core_counts(profile, run, &meta->core_counts);
    } else if (meta->kind == META_USAGE && run) {
        run->usage = meta->usage;
    } else if (meta->kind == META_PEAK_MEMORY && run) {
        run->peak_memory = meta->peak_memory;
    } else if (meta->kind == META_HIDDEN && run) {
        run->hidden_time += meta->hidden.time;
    } else if (meta->kind == META_THROTTLE) {
        load_throttle(profile, &meta->throttle);
    } else if (meta->kind == META_CONTENTION) {
        contention->busy += meta->contention.busy;
        contention->preempted += meta->contention.preempted;
        contention->steal += meta->contention.steal;
        contention->throttled += meta->contention.throttled;
        contention->throttled_periods += meta->contention.throttled_periods;
    }
}

/* `stat -r` stops at a run that fails, which did other work than those before it. */
static void drop_failed_run(Profile *profile)
{
    guint runs = profile->counting.runs->len;
    if (runs > 1 && profile_failure_status(profile) != 0) {
        g_free(profile_run(profile, runs - 1)->diagnoses);
        g_free(profile_run(profile, runs - 1)->by_core);
        g_array_set_size(profile->counting.runs, runs - 1);
    }
}

/* Samples stand for the turns that a multiplexed counter missed, but not for a starved stretch. */
static double sampled_part(const struct run *run, size_t counter)
{
    const struct pmu_diagnosis *diagnosis = &run->diagnoses[counter];
    return diagnosis->starved.cpu_time < diagnosis->last.cpu_time
               ? 1 - (double)diagnosis->starved.cpu_time / (double)diagnosis->last.cpu_time
               : 1;
}

/* Some PMUs deliver fewer samples than their period promises, but their totals are right. */
void load_counters_finish(Profile *profile)
{
    drop_failed_run(profile);
    /* The time that attaching took is no part of the recording. */
    profile->extent.end = profile->extent.duration;
    if (profile->recording.attached && profile->counting.runs->len == 1)
        profile->extent.begin = MIN(profile_run(profile, 0)->start, profile->extent.end);
    profile->extent.duration -= profile->extent.begin;
    for (guint i = 0; i < profile->sampling.sources->len; i++) {
        struct source *source = profile_source(profile, i);
        source->weight =
            i == TIMER_SOURCE ? time_in_seconds(source->period) : (double)MAX(source->period, 1);
        for (guint k = 0; i != TIMER_SOURCE && k < profile->counting.counters->len; k++) {
            struct counter *counter = profile_counter(profile, k);
            if (counter->about.source != source->id || profile->counting.runs->len == 0)
                continue;
            counter->source = i;
            struct count total = counter_total(profile, profile_run(profile, 0), k);
            if (total.known && source->samples > 0 && profile->file.finished &&
                !profile->tells.no_readings && !profile->extent.dropped.details)
                source->weight = total.value * sampled_part(profile_run(profile, 0), k) /
                                 source_periods(source, source->sampled);
        }
    }
}
