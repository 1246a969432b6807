#include "profiler/analysis/views/source_dispute.h"

#include <math.h>

#define LEAST_DIFFERENCE 0.15
#define LEAST_FACTOR 2
#define LEAST_STANDARD_ERRORS 5

/* Each function's own share of a source's samples. */
static double *shares_by_function(const Profile *profile, uint32_t source)
{
    const struct source *about = profile_source(profile, source);
    double *shares = g_new0(double, profile->code.functions->len);
    double all = (double)period_sum_total(about->sampled, about->period);
    for (guint i = 0; all > 0 && i < profile->sampling.samples->len; i++) {
        const struct sample *sample = profile_sample(profile, i);
        if (sample->source == source && !sample->is_idle)
            shares[profile_leaf(profile, sample->stack)->function] +=
                (double)profile_sample_period(profile, i) / all;
    }
    return shares;
}

static bool is_beyond_chance(const Profile *profile, uint32_t other,
                             const struct source_dispute *dispute)
{
    double timers = (double)profile_source(profile, TIMER_SOURCE)->samples;
    double others = (double)profile_source(profile, other)->samples;
    double pooled = (dispute->by_timer * timers + dispute->by_other * others) / (timers + others);
    return dispute->by_timer - dispute->by_other >
           LEAST_STANDARD_ERRORS * sqrt(pooled * (1 - pooled) * (1 / timers + 1 / others));
}

bool source_dispute_find(const Profile *profile, uint32_t other, struct source_dispute *dispute)
{
    g_autofree double *by_timer = shares_by_function(profile, TIMER_SOURCE);
    g_autofree double *by_other = shares_by_function(profile, other);
    *dispute = (struct source_dispute){0};
    for (guint i = 0; i < profile->code.functions->len; i++)
        if (by_timer[i] > LEAST_FACTOR * by_other[i] &&
            by_timer[i] - by_other[i] > dispute->by_timer - dispute->by_other)
            *dispute = (struct source_dispute){profile_function(profile, i)->name, by_timer[i],
                                               by_other[i]};
    return dispute->by_timer - dispute->by_other > LEAST_DIFFERENCE &&
           profile_source(profile, other)->samples > 0 && is_beyond_chance(profile, other, dispute);
}
