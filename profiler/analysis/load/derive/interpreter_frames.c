#include "profiler/analysis/load/derive/interpreter_frames.h"

#include "base/pair_map.h"
#include "profiler/analysis/model/runtimes.h"

/* For each stack, the one that stands in its place. */
static uint32_t *fold_tree(Profile *profile)
{
    guint count = profile->code.stacks->len;
    g_autofree bool *is_plumbing = runtimes_find_plumbing(profile);
    g_autofree bool *has_script = g_new0(bool, count);
    uint32_t *folded = g_new0(uint32_t, count);
    struct pair_map added = {0};
    for (guint i = 1; i < count; i++) {
        struct stack_node node = *profile_stack(profile, i);
        uint32_t module = profile_location(profile, node.location)->module;
        uint32_t caller = folded[node.caller];
        has_script[i] =
            has_script[node.caller] || profile_module(profile, module)->kind == FRAME_INTERPRETED;
        if (caller && is_plumbing[node.location]) {
            folded[i] = caller;
        } else if (caller == node.caller) {
            folded[i] = i;
        } else {
            uint32_t *known = pair_map_slot(&added, caller, node.location);
            if (!*known)
                *known =
                    PROFILE_ADD(profile->code.stacks, (struct stack_node){caller, node.location});
            folded[i] = *known;
        }
    }
    for (guint i = 1; i < count; i++)
        folded[i] = has_script[i] ? folded[i] : i;
    pair_map_clear(&added);
    return folded;
}

static bool has_scripts(const Profile *profile)
{
    for (guint i = 0; i < profile->code.modules->len; i++)
        if (profile_module(profile, i)->kind == FRAME_INTERPRETED)
            return true;
    return false;
}

void interpreter_frames_fold(Profile *profile)
{
    if (profile->code.keeps_interpreter || !has_scripts(profile))
        return;
    g_autofree uint32_t *folded = fold_tree(profile);
    for (guint i = 0; i < profile->sampling.samples->len; i++)
        profile_sample(profile, i)->stack = folded[profile_sample(profile, i)->stack];
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        struct stint *stint = profile_stint(profile, i);
        stint->stack = folded[stint->stack];
        stint->runnable_stack = folded[stint->runnable_stack];
    }
    for (guint i = 0; i < profile->waiting.wakes->len; i++)
        profile_wake(profile, i)->stack = folded[profile_wake(profile, i)->stack];
    for (guint i = 0; i < profile->paging.faults->len; i++)
        profile_fault(profile, i)->stack = folded[profile_fault(profile, i)->stack];
}
