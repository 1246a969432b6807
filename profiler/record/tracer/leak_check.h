/*
 * At exit, LeakSanitizer stops all threads with ptrace. It cannot have one that we hold at that
 * moment, and would then fail or report false leaks. AddressSanitizer includes it.
 */
#pragma once

#include "profiler/record/tracer/code_map.h"

/* Whether the process has mapped so much that it may have a sanitizer. That is cheap to tell. */
bool leak_check_is_possible(const struct task_state *state);

bool leak_check_is_on(uint32_t tid, const struct code_map *code);
