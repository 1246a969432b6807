/* What the kernel took of a thread's stack at the moment of a sample. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct stack_copy {
    uint64_t start; /* the SP at the time */
    const uint8_t *bytes;
    size_t size;
    /* The PC, and then the return addresses that its frame pointers led to, on whatever stack. */
    const uint64_t *chain;
    size_t chain_depth;
    bool is_narrow; /* its words have 32 bits */
};

/* 64 bits. */
static inline bool stack_copy_read(const struct stack_copy *stack, uint64_t address,
                                   uint64_t *value)
{
    uint64_t offset = address - stack->start;
    if (offset >= stack->size || stack->size - offset < sizeof(*value))
        return false;
    memcpy(value, stack->bytes + offset, sizeof(*value));
    return true;
}

static inline size_t stack_copy_word_bytes(const struct stack_copy *stack)
{
    return stack->is_narrow ? sizeof(uint32_t) : sizeof(uint64_t);
}

static inline bool stack_copy_read_word(const struct stack_copy *stack, uint64_t address,
                                        uint64_t *value)
{
    uint64_t offset = address - stack->start;
    if (offset >= stack->size || stack->size - offset < stack_copy_word_bytes(stack))
        return false;
    *value = 0;
    memcpy(value, stack->bytes + offset, stack_copy_word_bytes(stack));
    return true;
}
