/*
 * Where V8's builtins lie: its interpreter, and the routines that generated code calls.
 *
 * They follow the conventions of generated code, have no unwind tables and may have no symbols, and
 * each isolate may map them once more. While they run, a register points to their isolate, whose
 * first pages list them.
 */
#pragma once

#include "profiler/record/runtimes/node/v8_positions.h"

enum {
    V8_MOST_COPIES = 256,
    V8_REMEMBERED_TRIES = 1024,
};

/* Starts zeroed. */
struct v8_builtins {
    struct v8_range {
        uint64_t start, size;
    } copies[V8_MOST_COPIES];
    size_t copy_count; /* of all time. A new one replaces the oldest */
    uint64_t tries[V8_REMEMBERED_TRIES];
    bool has_sizes;
    struct v8_sizes sizes;
};

bool v8_builtins_hold(const struct v8_builtins *builtins, uint64_t address);

/* Learns from `isolate`, if that is one. `pc` is where the register had this value. */
void v8_builtins_learn(struct v8_builtins *builtins, const struct v8_heap *heap, uint64_t isolate,
                       uint64_t pc);
