/*
 * A frame rule: how to get from the registers at one instruction to those of its caller.
 *
 * Nearly every rule is simple: CFA = register + offset, with the return address and the saved
 * registers at fixed distances from the CFA. Such a rule is learned once and then applied with a
 * few loads.
 */
#pragma once

#include <stdbool.h>

#include "unwind/arch.h"
#include "unwind/stack_copy.h"

enum rule_kind {
    RULE_NONE,    /* no unwind information: only its instructions or the frame pointer can help */
    RULE_SIMPLE,  /* CFA and slots as above */
    RULE_ROOT,    /* the outermost frame */
    RULE_SIGNAL,  /* the sigreturn trampoline: the kernel saved all registers on the stack */
    RULE_CLONE,   /* just behind clone(): simple in the parent, and the root in the new thread */
    RULE_COMPLEX, /* needs DWARF expressions, so libunwind applies `row` */
    RULE_FORMULA, /* `row` is a formula.h */
    RULE_SWITCH,  /* it changes stacks, and only the frame pointer leads back */
    RULE_CUT_OFF, /* it has changed stacks, and nothing leads back */
};

#define RULE_UNCHANGED INT16_MIN

struct rule {
    uint8_t kind;
    uint8_t cfa_register;
    int16_t slot[ARCH_SAVED_COUNT]; /* from the CFA, for each of arch_saved_registers */
    int32_t cfa_offset;
    bool keeps_frame_pointer; /* which points at the caller's, and at the return address */
    bool interrupts;          /* its caller did not call it, as with a signal handler */
    bool follows_no_call;     /* though it was looked up as a return address */
    void *row;
};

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

/* On arm64, code that saves the two side by side also points its frame pointer there. */
static inline bool rule_has_frame_record(const struct rule *rule)
{
    int fp_slot = rule->slot[SAVED_FRAME_POINTER];
    return rule->kind == RULE_SIMPLE && rule->slot[SAVED_RETURN_ADDRESS] == fp_slot + 8 &&
           (ARCH_HAS_LINK_REGISTER ||
            (rule->cfa_register == ARCH_FP && rule->cfa_offset == -fp_slot));
}
