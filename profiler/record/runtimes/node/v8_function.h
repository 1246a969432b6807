/*
 * A function of the source, which V8 calls a SharedFunctionInfo, and its bytecode.
 *
 * A frame points to a closure, which is often young and has moved by the time it is read. So a
 * closure is only a hint: it counts if it leads to the very bytecode that the frame has.
 */
#pragma once

#include "profiler/record/runtimes/node/v8_script.h"

enum {
    V8_BYTECODE_WORDS = 5 /* its map, its length, and pointers to its tables */
};

struct v8_function {
    const char *name;
    const char *variant;
    const struct v8_script *script;
    uint32_t start_line;
    uint64_t object, scope;
    struct v8_tenure tenure;
    uint64_t data; /* what it runs, as of the last check */
};

struct v8_bytecode {
    const struct v8_function *function;
    uint64_t object;
    struct v8_tenure tenure;
    uint64_t head[V8_BYTECODE_WORDS];
    uint64_t owner_data; /* through which its function was last seen to run it */
    uint32_t length;
    struct v8_bytes positions;
};

/* NULL unless the object is a compiled function of some script. The same one while it lives. */
const struct v8_function *v8_function_read(struct v8_heap *heap, uint64_t object);

/* The function object that a closure seems to have, or 0. */
uint64_t v8_function_of_closure(struct v8_heap *heap, uint64_t closure);

/* Whether that function object is one of V8's own, native, or WebAssembly. */
bool v8_function_is_builtin(struct v8_heap *heap, uint64_t object);

/* NULL unless the closure leads to this bytecode. */
const struct v8_bytecode *v8_bytecode_of_closure(struct v8_heap *heap, uint64_t bytecode,
                                                 uint64_t closure);

/* For bytecode that is known to have run. It can do without the closure once it has been met. */
const struct v8_bytecode *v8_bytecode_find(struct v8_heap *heap, uint64_t bytecode,
                                           uint64_t closure);

/* The bytecode in what a function or its baseline code holds. */
uint64_t v8_bytecode_in(struct v8_heap *heap, uint64_t data);
