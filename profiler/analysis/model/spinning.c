#include "profiler/analysis/model/spinning.h"

#include "base/globs.h"
#include "profiler/analysis/model/frame_walk.h"

/* For loops that lack the CPU's hint, or are too long to be known by it. */
static const char *const spinners[] = {
    "pthread_spin_lock",
    "*queued_spin_lock_slowpath",
    "osq_lock",
    "*mutex_spin_on_owner",
    "rwsem_spin_on_owner",
    "do_spin",
    "gomp_*barrier_wait*",
    "*__kmp_wait*",
    "__kmp_*_barrier_*",
    "runtime.procyield*",
    "SpinPause",
    NULL,
};

static bool location_spins(const Profile *profile, const struct location *location)
{
    const struct profile_module *module = profile_module(profile, location->module);
    if (location->spins)
        return true;
    for (uint32_t level = 0; level < location->depth; level++) {
        const struct function *function = profile_function(
            profile, profile_frame(profile, location->first_frame + level)->function);
        /* On arm64, libgomp spins without a hint, and does little else in its nameless code. */
        if (function->kind == FUNCTION_UNNAMED
                ? g_str_has_prefix(module->name, "libgomp") &&
                      g_strcmp0(profile->machine.architecture, "aarch64") == 0
                : globs_match(function->name, spinners))
            return true;
    }
    return false;
}

bool *spinning_stacks(const Profile *profile)
{
    bool *spins = g_new0(bool, profile->code.stacks->len);
    g_autofree int8_t *known = g_new0(int8_t, profile->code.locations->len); /* 1 or -1 */
    for (guint i = 0; i < profile->sampling.samples->len; i++) {
        uint32_t stack = profile_sample(profile, i)->stack;
        uint32_t location = profile_stack(profile, stack)->location;
        if (!known[location])
            known[location] = location_spins(profile, profile_location(profile, location)) ? 1 : -1;
        spins[stack] = known[location] > 0;
    }
    return spins;
}

void spinning_settle(Profile *profile)
{
    g_autofree bool *spins = spinning_stacks(profile);
    for (guint i = 0; i < profile->sampling.samples->len; i++) {
        const struct sample *sample = profile_sample(profile, i);
        if (sample->source == TIMER_SOURCE && spins[sample->stack])
            profile->account.spin_time += profile_sample_period(profile, i);
    }
}
