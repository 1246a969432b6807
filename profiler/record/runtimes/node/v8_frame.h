/*
 * A frame of V8's in the copy of a stack.
 *
 * Below its frame pointer, a function's frame has a context, its closure and the number of its
 * arguments, and unless it is optimised also its bytecode. Any other has a number for its type.
 */
#pragma once

#include "profiler/record/runtimes/node/v8_heap.h"

/* What is not there is 0. */
struct v8_frame {
    uint32_t type;
    uint64_t closure, bytecode;
    uint32_t cursor; /* where the interpreter last was, counted from the bytecode's pointer */
};

/* `stack` may be NULL. */
struct v8_frame v8_frame_read(const struct stack_copy *stack, uint64_t fp);

bool v8_frame_is_wasm(const struct v8_frame *frame, const struct v8_layout *layout);
