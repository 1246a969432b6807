#include "profiler/analysis/load/folded_calls.h"

#include "base/pair_map.h"
#include "symbolize/source_frame.h"

struct call {
    const char *fold;
    uint32_t function;
};

struct folded_calls {
    GHashTable *by_location;
};

FoldedCalls *folded_calls_new(void)
{
    FoldedCalls *calls = g_new(FoldedCalls, 1);
    calls->by_location = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return calls;
}

void folded_calls_free(FoldedCalls *calls)
{
    g_hash_table_unref(calls->by_location);
    g_free(calls);
}

void folded_calls_add(FoldedCalls *calls, uint32_t location, const char *fold, uint32_t function)
{
    g_hash_table_insert(calls->by_location, GUINT_TO_POINTER(location),
                        g_memdup2(&(struct call){fold, function}, sizeof(struct call)));
}

/* Lines and inlined frames are those of the first in the list, and say nothing of the others. */
static uint32_t add_settled(Profile *profile, struct location location, const struct call *call)
{
    g_autofree char *as_first =
        g_strconcat(profile_function(profile, call->function)->name, SYMBOLIZE_FOLD_MARK, NULL);
    bool keeps_lines = g_str_has_prefix(call->fold, as_first);
    uint32_t first_frame = profile->code.frames->len;
    for (uint32_t i = 0; keeps_lines && i < location.depth; i++) {
        struct frame copy = *profile_frame(profile, location.first_frame + i);
        (void)PROFILE_ADD(profile->code.frames, copy);
    }
    if (!keeps_lines)
        (void)PROFILE_ADD(profile->code.frames, (struct frame){0});
    profile_frame(profile, profile->code.frames->len - 1)->function = call->function;
    location.first_frame = first_frame;
    location.depth = profile->code.frames->len - first_frame;
    return PROFILE_ADD(profile->code.locations, location);
}

static bool is_in_fold(const Profile *profile, const struct location *location,
                       const struct call *call)
{
    uint32_t outermost =
        profile_frame(profile, location->first_frame + location->depth - 1)->function;
    return profile_function(profile, outermost)->name == call->fold;
}

void folded_calls_settle(const FoldedCalls *calls, Profile *profile)
{
    struct pair_map settled = {0};
    /* Callees first, while their callers still have the locations that the calls go by. */
    for (guint i = g_hash_table_size(calls->by_location) ? profile->code.stacks->len : 0;
         i-- > 1;) {
        struct stack_node *node = profile_stack(profile, i);
        const struct location *location = profile_location(profile, node->location);
        const struct call *call = g_hash_table_lookup(
            calls->by_location, GUINT_TO_POINTER(profile_stack(profile, node->caller)->location));
        if (!call || !is_in_fold(profile, location, call))
            continue;
        uint32_t *known = pair_map_slot(&settled, node->location, call->function);
        if (!*known)
            *known = add_settled(profile, *location, call);
        node->location = *known;
    }
    pair_map_clear(&settled);
}
