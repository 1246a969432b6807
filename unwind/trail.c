#include "unwind/trail.h"

enum {
    MOST_STEPS = 1024
};

void trail_keep(struct trail *trail, uint64_t space_id, const struct trail_step *steps,
                size_t count)
{
    trail->space_id = space_id;
    trail->count = MIN(count, MOST_STEPS);
    if (trail->count > trail->room) {
        trail->room = trail->count;
        trail->steps = g_renew(struct trail_step, trail->steps, trail->room);
    }
    if (count > 0)
        memcpy(trail->steps, steps + count - trail->count, trail->count * sizeof(*steps));
}

static inline bool holds(const struct stack_copy *stack, uint64_t sp, int16_t slot, uint64_t value)
{
    uint64_t found;
    return stack_copy_read(stack, sp + (uint64_t)(int64_t)slot, &found) && found == value;
}

size_t trail_follow(const struct trail *trail, size_t position, struct stack_copy stack)
{
    const struct trail_step *first = trail->steps + position + 1;
    const struct trail_step *step = first;
    while (
        step < trail->steps + trail->count &&
        holds(&stack, step->sp, step->return_slot, step->return_address) &&
        (step->frame_slot == RULE_UNCHANGED || holds(&stack, step->sp, step->frame_slot, step->fp)))
        step++;
    return (size_t)(step - first);
}

void trail_prefetch(const struct trail *trail, struct stack_copy stack)
{
    for (size_t i = 0; i < trail->count; i++) {
        const struct trail_step *step = &trail->steps[i];
        uint64_t offset = step->sp + (uint64_t)(int64_t)step->return_slot - stack.start;
        if (offset < stack.size)
            __builtin_prefetch(stack.bytes + offset);
    }
}
