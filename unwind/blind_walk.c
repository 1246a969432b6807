#include "unwind/blind_walk.h"

/* 0 if it is unknown. */
static uint64_t function_start(const struct unwind_space *space, uint64_t address)
{
    struct unwind_place place;
    if (!space->locate(space->context, address, &place) || !place.image)
        return 0;
    int64_t distance = unwind_image_distance_from_start(place.image, place.file_offset);
    return distance < 0 ? 0 : address - (uint64_t)distance;
}

/* Old frames lie about in every stack, so a direct call must be of the function in question. */
static bool may_return_from(const struct unwind_space *space, code_reader *read_code,
                            uint64_t return_address, uint64_t function)
{
    uint8_t code[16];
    int64_t distance;
    if (!read_code(space->context, return_address - 8, code, 8))
        return false;
    enum call_kind call = arch_call_before(code + 8, &distance);
    uint64_t target = return_address + (uint64_t)distance;
    if (call != CALL_DIRECT)
        return call == CALL_INDIRECT;
    return target == function || !function ||
           (read_code(space->context, target, code, sizeof(code)) && arch_is_stub(code));
}

struct unwind_result blind_walk(Unwinder *unwinder, const struct unwind_space *space,
                                code_reader *read_code, uint64_t pc, const struct stack_copy *stack,
                                uint64_t *frames, size_t capacity)
{
    /* Not 0, which marks a root. */
    const uint64_t unknown = 8;
    struct registers registers = {0};
    registers.value[ARCH_FP] = unknown;
    registers.value[ARCH_SP] = stack->start;
    registers.value[ARCH_PC] = pc;
    struct unwind_result first =
        unwinder_walk(unwinder, space, &registers, stack, frames, capacity);
    if (first.end != UNWIND_BAD_FRAME && first.end != UNWIND_NO_RULE &&
        first.end != UNWIND_OTHER_STACK)
        return first;

    uint64_t function = function_start(space, frames[first.depth - 1] - (first.depth > 1));
    uint64_t return_address;
    for (uint64_t fp = stack->start; stack_copy_read(stack, fp + 8, &return_address); fp += 8) {
        return_address = arch_code_address(return_address);
        if (!may_return_from(space, read_code, return_address, function))
            continue;
        registers.value[ARCH_FP] = fp;
        struct unwind_result result =
            unwinder_walk(unwinder, space, &registers, stack, frames, capacity);
        result.by_frame_pointer = true;
        if (result.end == UNWIND_ROOT && result.depth > first.depth)
            return result;
    }
    registers.value[ARCH_FP] = unknown;
    return unwinder_walk(unwinder, space, &registers, stack, frames, capacity);
}
