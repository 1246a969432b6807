#include "profiler/output/page/page_locks.h"

#include "profiler/analysis/model/frame_walk.h"
#include "profiler/output/export/json.h"

enum {
    STACKS_SPELT_OUT = 2000 /* the heaviest */
};

PageLocks page_locks_new(const Profile *profile)
{
    return (PageLocks){locks_find(profile), stack_sums_new(profile)};
}

void page_locks_clear(PageLocks *locks)
{
    locks_clear(&locks->locks);
    stack_sums_clear(&locks->uses);
}

static uint32_t use_of(PageLocks *locks, uint32_t stack, uint32_t index, double weight, bool wakes)
{
    uint32_t lock = locks->locks.of_stint[index];
    if (lock == NO_LOCK || !stack)
        return 0;
    const struct stack_sum *sum =
        stack_sums_add(&locks->uses, lock * 2 + wakes, stack, index, weight);
    return (uint32_t)(sum - stack_sums_at(&locks->uses, 0)) + 1;
}

uint32_t page_locks_waiter(void *context, uint32_t stack, uint32_t index, double weight)
{
    return use_of(context, stack, index, weight, false);
}

uint32_t page_locks_waker(void *context, uint32_t stack, uint32_t index, double weight)
{
    const Profile *profile = ((PageLocks *)context)->uses.profile;
    return use_of(context, stint_waker_stack(profile, profile_stint(profile, index)), index, weight,
                  true);
}

static json_t *frames_of(FrameTree *tree, uint32_t stack)
{
    json_t *frames = json_array();
    for (struct frame_walk walk = frame_walk_start(tree->profile, stack); frame_walk_next(&walk);) {
        uint32_t place =
            frame_tree_place(tree, (uint32_t)(walk.frame - profile_frame(tree->profile, 0)));
        json_array_append_new(frames, json_pack("[i, i, b]",
                                                frame_tree_function(tree, walk.frame->function),
                                                place, walk.is_inlined));
    }
    return frames;
}

void page_locks_describe(const PageLocks *locks, FrameTree *tree, json_t *description)
{
    const Profile *profile = locks->uses.profile;
    json_t *list = json_array();
    for (guint i = 0; i < locks->locks.locks->len; i++) {
        const struct lock *lock = locks_at(&locks->locks, i);
        g_autofree char *name = lock_name(profile, lock);
        json_array_append_new(list,
                              json_pack("{s:o, s:s, s:i}", "name", json_text(name), "kind",
                                        waiting_kind_name(lock->kind), "process", lock->process));
    }
    g_autoptr(GArray) ranked = g_array_copy(locks->uses.sums);
    g_array_sort(ranked, stack_sum_heaviest_first);
    double least = ranked->len > STACKS_SPELT_OUT
                       ? g_array_index(ranked, struct stack_sum, STACKS_SPELT_OUT).weight
                       : -1;
    json_t *uses = json_pack("[[i, []]]", 0);
    for (guint i = 0; i < locks->uses.sums->len; i++) {
        const struct stack_sum *sum = stack_sums_at(&locks->uses, i);
        json_array_append_new(uses,
                              json_pack("[i, o]", sum->group / 2,
                                        frames_of(tree, sum->weight > least ? sum->stack : 0)));
    }
    json_object_update_new(description, json_pack("{s:o, s:o}", "locks", list, "lockUses", uses));
}
