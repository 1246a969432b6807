/* One thread's native frames, and the places in scripts that the readers put between them. */
#pragma once

#include "unwind/unwinder.h"

struct weave {
    uint32_t tid;
    uint64_t time;                     /* of the sample. The readers run some milliseconds later */
    const struct unwind_frame *frames; /* the user's, leaf first */
    size_t depth;
    const struct stack_copy *stack;    /* NULL for a sample that has only its address */
    const struct registers *registers; /* of the leaf; NULL where only its PC and SP are known */
    const void *glance;                /* as in struct event_sample */
    size_t glance_size;

    /* What the readers have said. */
    GArray *additions;
    bool is_hidden[UNWIND_MAX_FRAMES];
};

void weave_init(struct weave *weave);
void weave_clear(struct weave *weave);

/* Forgets what was said of the stack before. Call it once the first fields are filled. */
void weave_begin(struct weave *weave);

/* The place is a caller of that frame, and of the places that the frame has got so far. */
void weave_add(struct weave *weave, size_t frame, uint64_t place);

/* The place stands for that frame, whose address then stays out of the trace. */
void weave_replace(struct weave *weave, size_t frame, uint64_t place);

/* Leaves out a frame that stands for nothing of the program's, unless it is the leaf. */
void weave_hide(struct weave *weave, size_t frame);

/*
 * Puts the places among `words`, which has one for each frame. Returns the new depth. If that is
 * over `capacity`, the outer ones were left out.
 */
size_t weave_finish(struct weave *weave, uint64_t *words, size_t capacity);

/* An address inside the instruction in which the frame stands. */
static inline uint64_t weave_instruction(const struct weave *weave, size_t frame)
{
    return weave->frames[frame].pc - weave->frames[frame].is_return;
}
