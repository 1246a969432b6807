#include "profiler/output/page/page_waits.h"

#include "base/time_units.h"
#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/model/idling.h"

enum {
    LONGEST_TRAIL = 8
};

enum ending {
    ENDED_BY_THREAD,
    ENDED_BY_INTERRUPT,
    ENDED_BY_OUTSIDER,
    ENDED_UNSEEN,
    ENDED_IN_BIN, /* left out, so that short waits can share a cell */
    NOT_ENDED,
    NOT_ENDED_STUCK,
};

/* Without padding, since its bytes are a key. */
struct story {
    uint32_t kind, lock, ending, waker;
    uint32_t trail, waker_trail;
    uint32_t is_estimated;
};

struct trail {
    uint32_t inner, function;
};

PageWaits page_waits_new(FrameTree *tree, const Locks *locks)
{
    return (PageWaits){
        tree,
        locks,
        .stories = g_array_new(false, true, sizeof(struct story)),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        g_array_set_size(g_array_new(false, true, sizeof(struct trail)), 1),
        .trail_of_stack = g_new0(uint32_t, tree->profile->code.stacks->len)};
}

void page_waits_clear(PageWaits *waits)
{
    g_array_unref(waits->stories);
    g_hash_table_unref(waits->story_numbers);
    g_array_unref(waits->trails);
    pair_map_clear(&waits->trail_numbers);
    g_free(waits->trail_of_stack);
}

void page_waits_start(void *context, uint64_t resolution)
{
    PageWaits *waits = context;
    waits->resolution = resolution;
    g_array_set_size(waits->stories, 1);
    g_hash_table_remove_all(waits->story_numbers);
}

static uint32_t trail_of(PageWaits *waits, uint32_t stack)
{
    const Profile *profile = waits->tree->profile;
    uint32_t *last = &waits->trail_of_stack[stack];
    if (*last)
        return *last;
    struct frame_walk walk = frame_walk_start(profile, profile_user_stack(profile, stack));
    for (int length = 0; length < LONGEST_TRAIL && frame_walk_next(&walk); length++) {
        struct trail trail = {*last, frame_tree_function(waits->tree, walk.frame->function)};
        uint32_t *number = pair_map_slot(&waits->trail_numbers, trail.inner, trail.function);
        if (!*number)
            *number = PROFILE_ADD(waits->trails, trail);
        *last = *number;
    }
    return *last;
}

static enum ending ending_of(const Profile *profile, const struct stint *stint)
{
    if (!stint->wake && stint->unfinished)
        return idling_is_stuck(profile, stint) ? NOT_ENDED_STUCK : NOT_ENDED;
    if (!stint->wake)
        return ENDED_UNSEEN;
    const struct wake *wake = profile_wake(profile, stint->wake);
    if (wake->in_interrupt)
        return ENDED_BY_INTERRUPT;
    return wake->thread && !profile_process_of(profile, wake->thread)->is_redacted
               ? ENDED_BY_THREAD
               : ENDED_BY_OUTSIDER;
}

uint32_t page_waits_story(void *context, uint32_t stack, uint32_t index, double weight)
{
    PageWaits *waits = context;
    const Profile *profile = waits->tree->profile;
    const struct stint *stint = profile_stint(profile, index);
    struct story story = {stint->kind, waits->locks->of_stint[index], ending_of(profile, stint),
                          .is_estimated = stint->evidence == EVIDENCE_ESTIMATED};
    bool is_binned =
        waits->resolution > CELLS_FINEST_NS && weight < time_in_seconds(waits->resolution);
    if (is_binned && story.lock == NO_LOCK)
        story.ending = ENDED_IN_BIN;
    if (!is_binned)
        story.trail = trail_of(waits, stack);
    if (story.ending == ENDED_BY_THREAD) {
        const struct wake *wake = profile_wake(profile, stint->wake);
        story.waker = wake->thread;
        story.waker_trail = is_binned ? 0 : trail_of(waits, wake->stack);
    }

    g_autoptr(GBytes) key = g_bytes_new(&story, sizeof(story));
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(waits->story_numbers, key));
    if (!number) {
        number = PROFILE_ADD(waits->stories, story);
        g_hash_table_insert(waits->story_numbers, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    }
    return number;
}

void page_waits_describe(const PageWaits *waits, json_t *description)
{
    static const char *const endings[] = {
        [ENDED_BY_THREAD] = "thread",     [ENDED_BY_INTERRUPT] = "interrupt",
        [ENDED_BY_OUTSIDER] = "outsider", [ENDED_UNSEEN] = "unseen",
        [ENDED_IN_BIN] = "binned",        [NOT_ENDED] = "never",
        [NOT_ENDED_STUCK] = "stuck"};
    json_t *stories = json_array();
    json_t *trails = json_array();
    for (guint i = 0; i < waits->stories->len; i++) {
        const struct story *story = &g_array_index(waits->stories, struct story, i);
        json_array_append_new(
            stories,
            json_pack("{s:s, s:i, s:s, s:i, s:i, s:i, s:b}", "kind", waiting_kind_name(story->kind),
                      "lock", i && story->lock != NO_LOCK ? (int)story->lock : -1, "ending",
                      endings[story->ending], "waker", story->waker, "trail", story->trail,
                      "wakerTrail", story->waker_trail, "isEstimated", story->is_estimated));
    }
    for (guint i = 0; i < waits->trails->len; i++) {
        const struct trail *trail = &g_array_index(waits->trails, struct trail, i);
        json_array_append_new(trails, json_pack("[i, i]", trail->inner, trail->function));
    }
    json_object_update_new(description,
                           json_pack("{s:o, s:o}", "stories", stories, "trails", trails));
}
