#include "profiler/analysis/model/counter_totals.h"

#include <math.h>

#include "base/readable.h"
#include "profiler/analysis/model/series.h"

#define FULL_COVERAGE 0.999
#define CORE_TYPE_COVERAGE 0.98
#define LEAST_STEPS 4
#define CUT_OFF "the kernel stopped it at a set-uid or unreadable program"

static struct count unknown(const char *reason, double coverage)
{
    return (struct count){.coverage = coverage, .reason = reason};
}

/* `time` is what the command spent where the counter can run. */
static struct count judge(uint64_t value, uint64_t running, uint64_t time,
                          const struct meta_counter *about)
{
    bool is_software = pmu_type_is_software(about->type);
    double coverage = time ? MIN((double)running / (double)time, 1) : 1;
    /* A software event can be kept waiting only by the hardware events in its group. */
    if (is_software && coverage > 0.98)
        return (struct count){true, false, (double)value, 1, NULL};
    if (running == 0)
        return unknown(time ? "it never got a counter" : "the target did not run", 0);
    /* Of the slots, some may well never be wasted in one way. */
    if (value == 0 && !is_software && about->slot_part <= PMU_SLOTS_ISSUED)
        return unknown("it ran but counted nothing", coverage);

    /* The clocks of single CPUs start and stop a little apart from the counters. */
    bool scaled = about->one_core_type ? about->core_types && coverage < CORE_TYPE_COVERAGE
                                       : coverage < FULL_COVERAGE;
    return (struct count){true, scaled, (double)value / (scaled ? coverage : 1), coverage,
                          .margin = scaled ? 1 - coverage : 0};
}

static struct count judge_on_core_types(uint64_t value, uint64_t running, uint64_t time,
                                        const struct meta_counter *about)
{
    if (time == 0 && running == 0)
        return (struct count){.reason = "the target did not run on that type of core",
                              .had_no_chance = true};
    return judge(value, running, time, about);
}

/*
 * The part that went uncounted is taken to be like the rest. That is as uncertain as the rate was
 * unsteady. Where few readings show the rate, or one stretch is missing, all of that part is in
 * doubt.
 */
static struct count with_margin(struct count count, const struct pmu_diagnosis *diagnosis)
{
    if (count.scaled && count.value > 0 && diagnosis->scatter.steps >= LEAST_STEPS &&
        !diagnosis->starved.count)
        count.margin = series_student_t(USUAL_CONFIDENCE, diagnosis->scatter.steps - 1) *
                       pmu_diagnosis_rate_error(diagnosis) * sqrt(1 - count.coverage);
    return count;
}

bool counter_totals_are_cut_off(uint64_t cpu_time, uint64_t hidden_time)
{
    return hidden_time > cpu_time / 100;
}

struct count counter_total_between(const struct pmu_totals *before, const struct pmu_totals *after,
                                   size_t counter, const struct meta_counter *about)
{
    uint64_t value = after->values[counter] - before->values[counter];
    uint64_t running = after->running[counter] - before->running[counter];
    if (counter_totals_are_cut_off(after->cpu_time - before->cpu_time,
                                   after->hidden_time - before->hidden_time))
        return unknown(CUT_OFF, 0);
    if (!about->core_types)
        return judge(value, running, after->cpu_time - before->cpu_time, about);

    uint64_t time = 0;
    for (unsigned core = 0; core < PMU_MAX_CORE_TYPES; core++)
        if (about->core_types >> core & 1)
            time +=
                after->core_times[core] - MIN(before->core_times[core], after->core_times[core]);
    return judge_on_core_types(value, running, time, about);
}

static struct count sum_of_periods(const Profile *profile, const struct counter *counter)
{
    const struct source *source = profile_source(profile, counter->source);
    if (!counter->source || source->samples == 0)
        return unknown("it has no samples", 0);
    return (struct count){true, false, (double)period_sum_total(source->sampled, source->period), 1,
                          "the periods of its samples"};
}

struct count counter_total(const Profile *profile, const struct run *run, size_t counter)
{
    const struct counter *which = profile_counter(profile, counter);
    if (profile->tells.no_readings)
        return sum_of_periods(profile, which);
    const struct pmu_diagnosis *diagnosis = &run->diagnoses[counter];
    double coverage = pmu_diagnosis_coverage(diagnosis);
    bool is_cut_off = counter_totals_are_cut_off(run->cpu_time, run->hidden_time);

    if ((*which->about.problem || is_cut_off) && which->role == PMU_ROLE_SWITCHES &&
        run->usage.switches != NO_TIME)
        return (struct count){true, false, (double)run->usage.switches, 1, "resource usage"};
    if (*which->about.problem)
        return unknown(which->about.problem, 0);
    if (is_cut_off)
        return unknown(CUT_OFF, share_of(run->cpu_time, run->cpu_time + run->hidden_time));
    if (run->end == run->start)
        return unknown("the trace ends before its first reading", 0);
    if (pmu_diagnosis_health(diagnosis) == PMU_DEAD)
        return unknown("the counter is dead: it ran and stayed at zero", coverage);
    if (diagnosis->stopped.count)
        return unknown("it stopped counting part-way", coverage);
    /* Throttling stops the count, but not the running time. */
    if (which->throttled_time > run->cpu_time / 100 && !which->is_software)
        return unknown("the kernel throttled it, which stops its count", coverage);
    const struct pmu_reading *last = &diagnosis->last;
    if (!which->about.core_types || !run->by_core)
        return with_margin(judge(last->value, last->running, last->cpu_time, &which->about),
                           diagnosis);

    uint64_t time = 0;
    for (unsigned core = 0; core < PMU_MAX_CORE_TYPES; core++)
        time += which->about.core_types >> core & 1 ? run->by_core[core].cpu_time : 0;
    return with_margin(judge_on_core_types(last->value, last->running, time, &which->about),
                       diagnosis);
}

bool counter_is_twin(const Profile *profile, size_t one, size_t other)
{
    const struct counter *first = profile_counter(profile, one);
    const struct counter *second = profile_counter(profile, other);
    return one == other ||
           (profile->origin.recorder && first->about.one_core_type && second->about.one_core_type &&
            g_strcmp0(strchr(first->about.name, '/'), strchr(second->about.name, '/')) == 0);
}

struct count counter_total_on_all_cores(const Profile *profile, const struct run *run,
                                        size_t counter)
{
    struct count sum = counter_total(profile, run, counter);
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        if (i == counter || !counter_is_twin(profile, counter, i))
            continue;
        struct count part = counter_total(profile, run, i);
        part.value += sum.value;
        sum = part.known ? part : sum;
    }
    return sum;
}

struct count counter_total_on_core(const Profile *profile, const struct run *run, size_t counter,
                                   unsigned core)
{
    struct count whole = counter_total(profile, run, counter);
    struct meta_counter about = profile_counter(profile, counter)->about;
    if (!whole.known)
        return whole;
    if (!run->by_core || pmu_type_is_software(about.type) ||
        (about.core_types && !(about.core_types >> core & 1)))
        return unknown("it is not counted on that type of core", 0);

    const struct pmu_totals *there = &run->by_core[core];
    about.one_core_type = true;
    about.core_types = 1U << core;
    return judge_on_core_types(there->values[counter], there->running[counter], there->cpu_time,
                               &about);
}

int counter_with_role(const Profile *profile, enum pmu_role role)
{
    int best = -1;
    unsigned best_rank = 0;
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct meta_counter *about = &profile_counter(profile, i)->about;
        unsigned rank = *about->problem ? 1 : 1 + (about->user ? 2U : 0) + (about->kernel ? 1U : 0);
        if (profile_counter(profile, i)->role == role &&
            (!about->one_core_type || profile->origin.recorder) && rank > best_rank) {
            best = (int)i;
            best_rank = rank;
        }
    }
    return best;
}

const char *counter_key(const Profile *profile, size_t index)
{
    const struct counter *counter = profile_counter(profile, index);
    return counter->role && counter_with_role(profile, counter->role) == (int)index
               ? pmu_role_name(counter->role)
               : counter->about.name;
}

const char *counter_scope(const struct counter *counter)
{
    if (counter->about.user && counter->about.kernel)
        return "user and kernel";
    return counter->about.user ? "user space only" : "kernel only";
}

uint64_t counter_scope_time(const Profile *profile, const struct run *run,
                            const struct counter *counter)
{
    /* The kernel tells user from system time by its tick, which says little of a short run. */
    const uint64_t shortest = 100000000;
    uint64_t used = run->usage.user_time + run->usage.system_time;
    if (counter->about.one_core_type)
        return NO_TIME;
    if (counter->about.user && counter->about.kernel)
        return run->cpu_time;
    if (run->usage.user_time == NO_TIME || used < shortest || !counter->about.user ||
        run->usage.user_time < used / 2)
        return NO_TIME;
    return (uint64_t)((double)run->cpu_time * (double)run->usage.user_time / (double)used);
}

bool counter_has_wrong_rate(const Profile *profile, const struct run *run, size_t counter)
{
    const struct counter *which = profile_counter(profile, counter);
    struct count count = counter_total(profile, run, counter);
    uint64_t least = counter_scope_time(profile, run, which);
    return which->role == PMU_ROLE_REF_CYCLES && count.known && !which->about.one_core_type &&
           pmu_reference_rate_is_wrong(count.value, least == NO_TIME ? 0 : least, run->cpu_time,
                                       profile->machine.nominal_hz);
}
