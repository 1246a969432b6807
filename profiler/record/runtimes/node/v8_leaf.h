/*
 * The caller of code that was interrupted, and so may not have made its frame, or have left it.
 *
 * V8 makes frames only on the paths that need one, and moves return addresses about. So this runs
 * the next instructions on the sample's registers and stack, until one shows how things stand.
 */
#pragma once

#include "profiler/record/runtimes/memory.h"
#include "unwind/space.h"

struct v8_leaf {
    const struct memory *memory;
    const struct stack_copy *stack;
    uint64_t frameless_end; /* a call before this address is made without a frame; may be 0 */
    bool doubts_calls;      /* builtins call the write barrier without a frame */
    bool (*is_return_address)(void *context, uint64_t address);
    void *context;
};

/* Makes `registers` the caller's. False if the frame pointer is the way, or the best guess. */
bool v8_leaf_step(const struct v8_leaf *leaf, struct registers *registers);
