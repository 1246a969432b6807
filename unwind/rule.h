/*
 * A frame rule: how to get from the registers at one instruction to those of its caller.
 *
 * Nearly every rule is simple: CFA = register + offset, with the return address and the saved
 * registers at fixed distances from the CFA. Such a rule is learned once and then applied with a
 * few loads.
 */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "unwind/arch.h"

enum rule_kind {
    RULE_NONE,    /* no unwind information: only the frame pointer can help */
    RULE_SIMPLE,  /* CFA and slots as above */
    RULE_ROOT,    /* the outermost frame */
    RULE_SIGNAL,  /* the sigreturn trampoline: the kernel saved all registers on the stack */
    RULE_CLONE,   /* just behind clone(): simple in the parent, and the root in the new thread */
    RULE_COMPLEX, /* needs DWARF expressions, so libunwind applies `row` */
};

#define RULE_UNCHANGED INT16_MIN

struct rule {
    uint8_t kind;
    uint8_t cfa_register;
    int16_t slot[ARCH_SAVED_COUNT]; /* from the CFA, for each of arch_saved_registers */
    int32_t cfa_offset;
    void *row;
};

/* The top of a thread's stack, as the kernel copied it. */
struct stack_copy {
    uint64_t start; /* the SP at the time */
    const uint8_t *bytes;
    size_t size;
};

static inline bool stack_copy_read(const struct stack_copy *stack, uint64_t address,
                                   uint64_t *value)
{
    uint64_t offset = address - stack->start;
    if (offset >= stack->size || stack->size - offset < sizeof(*value))
        return false;
    memcpy(value, stack->bytes + offset, sizeof(*value));
    return true;
}

/* For code that has saved nothing, and has pushed this much since it was called. */
static inline struct rule rule_without_frame(int32_t pushed)
{
    struct rule rule = {RULE_SIMPLE, ARCH_SP,
                        .cfa_offset = ARCH_HAS_LINK_REGISTER ? pushed : pushed + 8};
    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++)
        rule.slot[i] = RULE_UNCHANGED;
    if (!ARCH_HAS_LINK_REGISTER)
        rule.slot[SAVED_RETURN_ADDRESS] = -8;
    return rule;
}

/* False if a slot is too far from the CFA for a simple rule. */
static inline bool rule_set_slot(struct rule *rule, size_t index, int64_t offset)
{
    rule->slot[index] = (int16_t)offset;
    return offset > RULE_UNCHANGED && offset <= INT16_MAX;
}
