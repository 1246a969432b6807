/*
 * Unwinds from SP and PC alone, which is all that /proc tells of a blocked thread.
 *
 * Most frames need nothing else. For the first that needs a frame pointer which no callee has
 * saved, the stack is searched for its frame record: one whose return address follows a call of
 * that very function, and from which the walk reaches the root.
 */
#pragma once

#include "unwind/unwinder.h"

/* Reads the process's code. It gets the context of the space. */
typedef bool code_reader(void *context, uint64_t address, void *bytes, size_t size);

/* Like unwinder_walk(). The result is `by_frame_pointer` if there was a search. */
struct unwind_result blind_walk(Unwinder *unwinder, const struct unwind_space *space,
                                code_reader *read_code, uint64_t pc, const struct stack_copy *stack,
                                uint64_t *frames, size_t capacity);
