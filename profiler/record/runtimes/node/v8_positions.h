/* The tables that lead from an offset in code or bytecode to a position in the source. */
#pragma once

#include "profiler/record/runtimes/node/v8_heap.h"

#define V8_NONE UINT32_MAX

struct v8_position {
    uint32_t character; /* in the script, or V8_NONE */
    uint32_t inlining;  /* the inlined call that it belongs to, or V8_NONE */
};

/* The size of each bytecode, for operands of 1, 2 and 4 bytes. */
struct v8_sizes {
    uint8_t of[3][UINT8_MAX + 1];
};

struct v8_position v8_position_unpack(uint64_t packed);

/* With V8_NONE as the offset, the position of the function's entry. */
struct v8_position v8_position_at(const struct v8_version *version, struct v8_bytes table,
                                  uint32_t offset);

/* Baseline code has a table with the length of its prologue, then of each bytecode's code. */
uint32_t v8_baseline_prologue(struct v8_bytes table);

/* The offset of the bytecode that became the code at `offset`. V8_NONE in the prologue. */
uint32_t v8_baseline_origin(struct v8_bytes table, struct v8_bytes bytecode,
                            const struct v8_sizes *sizes, uint32_t offset);
