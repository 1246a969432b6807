/*
 * The samples for which an address is taken to mean one object.
 *
 * A collection and a compilation fit between a sample and its reading. So the object must have been
 * seen after the sample, and must not have taken another's place in between.
 */
#pragma once

#include "profiler/record/runtimes/node/v8_heap.h"

struct v8_tenure {
    uint64_t first, last; /* when it was seen */
    uint64_t closure;     /* in the frame for which it was last seen, or 0 */
    bool is_successor;    /* of an object that was in use shortly before */
};

/* For an object that has just been seen. `before` is what had its address, or NULL. */
struct v8_tenure v8_tenure_begin(const struct v8_heap *heap, const struct v8_tenure *before);

void v8_tenure_extend(const struct v8_heap *heap, struct v8_tenure *tenure, uint64_t closure);

/* Whether the sample at hand needs no new look. `closure` is that of its frame, or 0. */
bool v8_tenure_lasts(const struct v8_heap *heap, const struct v8_tenure *tenure, uint64_t closure);

/* Whether the sample at hand may have met what had the address before. */
bool v8_tenure_is_too_new(const struct v8_heap *heap, const struct v8_tenure *tenure);
