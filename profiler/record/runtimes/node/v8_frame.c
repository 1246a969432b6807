#include "profiler/record/runtimes/node/v8_frame.h"

enum slot {
    CONTEXT_OR_TYPE = 1,
    CLOSURE,
    ARGUMENT_COUNT,
    BYTECODE,
    CURSOR,
};

enum {
    MOST_TYPES = 64,
    MOST_ARGUMENTS = 1 << 20,
};

static uint64_t read_slot(const struct stack_copy *stack, uint64_t fp, enum slot slot)
{
    uint64_t word = 0;
    stack_copy_read(stack, fp - (uint64_t)slot * V8_WORD, &word);
    return word;
}

struct v8_frame v8_frame_read(const struct stack_copy *stack, uint64_t fp)
{
    if (!stack || !fp)
        return (struct v8_frame){0};
    uint64_t first = read_slot(stack, fp, CONTEXT_OR_TYPE);
    if (first % 2 == 0 && first / 2 < MOST_TYPES)
        return (struct v8_frame){(uint32_t)first / 2};
    uint64_t closure = read_slot(stack, fp, CLOSURE);
    if (!v8_is_object(first) || !v8_is_object(closure) ||
        read_slot(stack, fp, ARGUMENT_COUNT) > MOST_ARGUMENTS)
        return (struct v8_frame){0};
    uint64_t bytecode = read_slot(stack, fp, BYTECODE);
    uint64_t cursor = read_slot(stack, fp, CURSOR);
    return (struct v8_frame){0, closure, v8_is_object(bytecode) ? bytecode : 0,
                             v8_is_integer(cursor) ? v8_integer(cursor) : 0};
}

bool v8_frame_is_wasm(const struct v8_frame *frame, const struct v8_layout *layout)
{
    uint32_t type = frame->type;
    return type && (type == layout->wasm_frame || type == layout->wasm_segment_frame ||
                    type == layout->wasm_to_js_frame || type == layout->wasm_exit_frame ||
                    type == layout->wasm_setup_frame);
}
