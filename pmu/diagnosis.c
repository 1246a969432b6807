#include "pmu/diagnosis.h"

#include <glib.h>
#include <math.h>

#include "base/time_units.h"

/* The CPU time over which a counter is judged. One that takes turns may wait longer for its own. */
#define WINDOW (40 * MS)
#define WINDOW_WITH_TURNS (400 * MS)

#define FULL_COVERAGE 0.98
#define RATE_TOLERANCE 0.2

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}

static double coverage_between(const struct pmu_reading *from, const struct pmu_reading *until)
{
    uint64_t cpu_time = growth(from->cpu_time, until->cpu_time);
    return cpu_time ? MIN((double)growth(from->running, until->running) / (double)cpu_time, 1) : 1;
}

static uint64_t time_at(const struct pmu_reading *from, const struct pmu_reading *until,
                        double part)
{
    return from->time + (uint64_t)((double)growth(from->time, until->time) * part);
}

/* A stretch begins and ends inside its neighbouring windows, as far in as they lack running time.
 */
static void judge_running(struct pmu_diagnosis *diagnosis, const struct pmu_reading *now)
{
    const struct pmu_reading *start = &diagnosis->window_start;
    struct pmu_stretch *stretch = &diagnosis->starved;
    double coverage = coverage_between(start, now);
    bool starved = coverage < 0.02 && !diagnosis->one_core_type;
    bool can_interpolate = !diagnosis->takes_turns;

    if (starved && !diagnosis->is_starved && stretch->count++ == 0)
        stretch->from = can_interpolate
                            ? time_at(&diagnosis->previous_start, start,
                                      coverage_between(&diagnosis->previous_start, start))
                            : start->time;
    if (starved)
        stretch->until = now->time;
    else if (diagnosis->is_starved && can_interpolate)
        stretch->until = time_at(start, now, 1 - coverage);
    stretch->cpu_time += starved ? growth(start->cpu_time, now->cpu_time) : 0;
    diagnosis->is_starved = starved;
}

static void judge_counting(struct pmu_diagnosis *diagnosis, const struct pmu_reading *now)
{
    const struct pmu_reading *start = &diagnosis->window_start;
    struct pmu_stretch *stretch = &diagnosis->stopped;
    bool stopped = pmu_role_always_counts(diagnosis->role) && now->value == start->value &&
                   now->witness > start->witness && coverage_between(start, now) > 0.1;

    if (stopped && !diagnosis->is_stopped && stretch->count++ == 0)
        stretch->from = start->time;
    if (stopped) {
        stretch->until = now->time;
        stretch->cpu_time += growth(start->cpu_time, now->cpu_time);
    }
    diagnosis->is_stopped = stopped;
}

static void add_step(struct pmu_scatter *scatter, double value, double time)
{
    scatter->steps += time > 0;
    scatter->values_squared += value * value;
    scatter->products += value * time;
    scatter->times_squared += time * time;
}

void pmu_diagnosis_feed(struct pmu_diagnosis *diagnosis, const struct pmu_reading *reading)
{
    add_step(&diagnosis->scatter, (double)growth(diagnosis->last.value, reading->value),
             (double)growth(diagnosis->last.running, reading->running));
    diagnosis->last = *reading;
    uint64_t window = diagnosis->takes_turns ? WINDOW_WITH_TURNS : WINDOW;
    if (growth(diagnosis->window_start.cpu_time, reading->cpu_time) < window) {
        /* A remainder too short to judge goes with the window before it. */
        if (diagnosis->is_starved && reading->running == diagnosis->window_start.running)
            diagnosis->starved.until = reading->time;
        return;
    }
    judge_running(diagnosis, reading);
    judge_counting(diagnosis, reading);
    diagnosis->previous_start = diagnosis->window_start;
    diagnosis->window_start = *reading;
}

void pmu_diagnoses_feed(struct pmu_diagnosis *diagnoses, size_t count, uint64_t time,
                        const struct pmu_totals *totals, uint64_t user_samples)
{
    uint64_t user_activity = 1 + user_samples; /* every program runs some code of its own */
    for (size_t i = 0; i < count; i++)
        if (pmu_role_always_counts(diagnoses[i].role) && !diagnoses[i].kernel)
            user_activity += totals->values[i];

    for (size_t i = 0; i < count; i++) {
        uint64_t witness = diagnoses[i].kernel ? totals->cpu_time : user_activity;
        pmu_diagnosis_feed(&diagnoses[i], &(struct pmu_reading){
                                              time, totals->cpu_time, totals->values[i],
                                              totals->running[i], diagnoses[i].user ? witness : 0});
    }
}

double pmu_diagnosis_coverage(const struct pmu_diagnosis *diagnosis)
{
    return coverage_between(&(struct pmu_reading){0}, &diagnosis->last);
}

double pmu_diagnosis_rate_error(const struct pmu_diagnosis *diagnosis)
{
    const struct pmu_scatter *sums = &diagnosis->scatter;
    double value = (double)diagnosis->last.value;
    double rate = value / (double)diagnosis->last.running;
    double squares =
        sums->values_squared - 2 * rate * sums->products + rate * rate * sums->times_squared;
    return sqrt(MAX(squares, 0) * sums->steps / (sums->steps - 1)) / value;
}

enum pmu_health pmu_diagnosis_health(const struct pmu_diagnosis *diagnosis)
{
    const struct pmu_reading *last = &diagnosis->last;
    if (pmu_role_always_counts(diagnosis->role) && last->value == 0 && last->witness > 0 &&
        last->running > MS / 10)
        return PMU_DEAD;
    if (diagnosis->one_core_type)
        return PMU_HEALTHY;
    if (diagnosis->starved.count ||
        (last->running == 0 && last->cpu_time && !diagnosis->takes_turns))
        return PMU_STARVED;
    if (diagnosis->stopped.count)
        return PMU_STOPPED;
    return pmu_diagnosis_coverage(diagnosis) < FULL_COVERAGE ? PMU_MULTIPLEXED : PMU_HEALTHY;
}

bool pmu_reference_rate_is_wrong(double count, uint64_t least_ns, uint64_t most_ns,
                                 uint64_t nominal_hz)
{
    if (nominal_hz == 0 || most_ns < WINDOW / 2)
        return false;
    /* More room below: a hypervisor's own time is in the task clock but not in our counters. */
    double ns = count / (double)nominal_hz * 1e9;
    return ns < (double)least_ns * (1 - 2 * RATE_TOLERANCE) ||
           ns > (double)most_ns * (1 + RATE_TOLERANCE);
}
