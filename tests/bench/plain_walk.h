/* The reference for the cached walk: unw_step() on every frame, with libunwind's own cache on. */
#pragma once

#include "unwind/unwinder.h"

typedef struct plain_walker PlainWalker;

/* One for each address space, since libunwind caches by address. It is never freed. */
PlainWalker *plain_walker_new(const struct unwind_space *space);

size_t plain_walk(PlainWalker *walker, const struct registers *registers,
                  const struct stack_copy *stack, uint64_t *frames, size_t capacity);
