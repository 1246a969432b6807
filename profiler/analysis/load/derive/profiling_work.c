#include "profiler/analysis/load/derive/profiling_work.h"

#include "base/globs.h"
#include "base/pair_map.h"

/* Where the rest of the kernel calls perf_event. A target's own calls of it are not among these. */
static const char *const hooks[] = {
    "perf_event_init_task*",
    "perf_event_fork*",
    "perf_event_exit_task*",
    "perf_event_free_task*",
    "perf_event_mmap*",
    "perf_event_comm*",
    "perf_event_exec*",
    "*perf_event_task_sched_*",
    "perf_event_task_tick*",
    "perf_event_namespaces*",
    "perf_trace_sched_*",
    "__*perf_sw_event*",
    NULL,
};

enum place {
    UNSEEN,
    USER,
    KERNEL,
    HOOK,
};

static enum place place_of(const Profile *profile, uint32_t index)
{
    const struct location *location = profile_location(profile, index);
    if (profile_module(profile, location->module)->kind != FRAME_KERNEL)
        return USER;
    const struct frame *frame = profile_frame(profile, location->first_frame);
    return globs_match(profile_function(profile, frame->function)->name, hooks) ? HOOK : KERNEL;
}

/* Its outermost node in a hook, or 0. `places` remembers them by location. */
static uint32_t find_hook(const Profile *profile, uint32_t stack, uint8_t *places)
{
    uint32_t hook = 0;
    for (; stack; stack = profile_stack(profile, stack)->caller) {
        uint32_t location = profile_stack(profile, stack)->location;
        if (places[location] == UNSEEN)
            places[location] = (uint8_t)place_of(profile, location);
        if (places[location] == USER)
            break;
        hook = places[location] == HOOK ? stack : hook;
    }
    return hook;
}

void profiling_work_mark(Profile *profile)
{
    if (profile->tells.system != SYSTEM_LINUX || !profile->tells.kernel || profile->origin.recorder)
        return;
    g_autofree uint8_t *places = g_new0(uint8_t, profile->code.locations->len + 1);
    struct pair_map marked = {0}; /* by caller */
    uint32_t marker = 0;
    for (guint i = 0; i < profile->sampling.samples->len; i++) {
        struct sample *sample = profile_sample(profile, i);
        uint32_t hook = find_hook(profile, sample->stack, places);
        if (!hook)
            continue;
        if (!marker)
            marker = profile_stack(profile, profile_add_marker(profile, "[profiling]"))->location;
        uint32_t caller = profile_stack(profile, hook)->caller;
        uint32_t *node = pair_map_slot(&marked, caller, 0);
        if (!*node)
            *node = PROFILE_ADD(profile->code.stacks, (struct stack_node){caller, marker});
        sample->stack = *node;
        if (sample->source == TIMER_SOURCE)
            profile->account.profiling_time += profile_sample_period(profile, i);
    }
    pair_map_clear(&marked);
}
