/* Leads a walk through generated code and builtins, which keep frame pointers when they call. */
#pragma once

#include "profiler/record/runtimes/node/v8_process.h"

/* The `step` of struct reader_kind, for a struct v8_process. */
enum unwind_step v8_walk_step(void *reader, uint64_t time, const struct stack_copy *stack,
                              bool is_return, struct registers *registers);
