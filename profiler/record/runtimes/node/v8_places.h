/* The place in the source for an offset in bytecode or machine code. Each is "unread" if need be.
 */
#pragma once

#include "profiler/record/runtimes/node/v8_builtins.h"
#include "profiler/record/runtimes/node/v8_code.h"

/* With V8_NONE as the offset, the function's entry. */
uint64_t v8_place_in_bytecode(struct v8_heap *heap, Places *places,
                              const struct v8_bytecode *bytecode, uint32_t offset);

/* `closure` is that of the frame, or 0. Without `sizes`, which may be NULL, there is no line. */
uint64_t v8_place_in_baseline(struct v8_heap *heap, Places *places, struct v8_code *code,
                              uint32_t offset, uint64_t closure, const struct v8_sizes *sizes);

/* `is_innermost` says that the stack has no other place nearer to its leaf. */
uint64_t v8_place_in_optimised(struct v8_heap *heap, Places *places, struct v8_code *code,
                               uint32_t offset, uint64_t closure, bool is_innermost);
