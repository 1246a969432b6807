/*
 * The frames of the last walk of a stack, most of which the next walk will pass again.
 *
 * From a given SP, FP and return address on, a walk depends only on the words that it reads. So
 * where two walks meet, it is enough to see that those words are still the same. That is exact, and
 * its loads do not wait for each other as those of a walk do.
 */
#pragma once

#include <glib.h>

#include "unwind/rule.h"

/* A caller's registers, and where they were read, counted from its SP. */
struct trail_step {
    uint64_t sp, fp, return_address;
    int16_t return_slot, frame_slot;
};

/* Starts zeroed. */
struct trail {
    uint64_t space_id;
    size_t count, room;
    struct trail_step *steps; /* from the leaf outwards */
};

/* Only the outermost steps of a very deep stack are kept. */
void trail_keep(struct trail *trail, uint64_t space_id, const struct trail_step *steps,
                size_t count);

/* Whether the trail passes `here`. `position` moves outwards to it, or to the first step beyond. */
static inline bool trail_meets(const struct trail *trail, size_t *position,
                               const struct trail_step *here)
{
    while (*position < trail->count && trail->steps[*position].sp < here->sp)
        ++*position;
    if (*position == trail->count)
        return false;
    const struct trail_step *step = &trail->steps[*position];
    return step->sp == here->sp && step->return_address == here->return_address &&
           step->fp == here->fp;
}

/* How many of the steps behind `position` hold on this stack too. */
size_t trail_follow(const struct trail *trail, size_t position, struct stack_copy stack);

/* Asks for the words that following the trail will read, all at once. */
void trail_prefetch(const struct trail *trail, struct stack_copy stack);
