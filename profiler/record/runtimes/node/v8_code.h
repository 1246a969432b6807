/*
 * The machine code that V8 has generated for a function or a regular expression.
 *
 * It is found from an address alone, by the header in front of its instructions. So it needs no
 * closure, and is also found after its function has gone on to other code.
 */
#pragma once

#include "profiler/record/runtimes/node/v8_function.h"

enum {
    V8_PAGE_BITS = 12
};

enum v8_tier {
    V8_STUB,
    V8_REGEXP,
    V8_BASELINE,
    V8_OPTIMISED,
};

struct v8_code {
    uint64_t start;
    uint32_t size;
    enum v8_tier tier;
    uint64_t object, table_object;
    uint64_t data; /* baseline: its bytecode; optimised: what it would need to deoptimise */
    struct v8_tenure tenure;
    struct v8_bytes table;              /* baseline: of bytecodes; optimised: of positions */
    const struct v8_function *function; /* if it is optimised; NULL if that cannot be read */
    bool is_vouched_for;                /* by the closure in one of its frames */

    /* These are read when they are first needed. */
    uint64_t bytecode_object;
    struct v8_bytes bytecodes, inlinings;
};

/* NULL if no code holds that address now. `closure` is that of its frame, or 0. */
struct v8_code *v8_code_at(struct v8_heap *heap, uint64_t address, uint64_t closure);
