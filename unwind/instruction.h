/* A machine instruction, reduced to what it does to the stack and to the flow of control. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum flow {
    FLOW_STOP, /* a trap, or no instruction at all */
    FLOW_ON,
    FLOW_BRANCH, /* on, or to `target` */
    FLOW_JUMP,
    FLOW_CALL,          /* of `target`, or of an unknown function if that is 0 */
    FLOW_RETURN,        /* to the address that its effects have put into the return register */
    FLOW_TAIL_CALL,     /* through a fixed place in memory, as in a PLT */
    FLOW_COMPUTED_JUMP, /* a switch, or a tail call */
};

enum effect_kind {
    EFFECT_SET,   /* reg = base + offset */
    EFFECT_LOAD,  /* reg = the word at base + offset */
    EFFECT_STORE, /* the reverse */
};

enum {
    INSTRUCTION_MOST_BYTES = 15,
    INSTRUCTION_NO_REGISTER = UINT8_MAX,
};

/* Registers go by their DWARF numbers. */
struct effect {
    uint8_t kind, reg, base;
    int32_t offset;
};

struct instruction {
    uint64_t target;
    uint32_t spoiled; /* the registers that it changes in other ways, a bit for each */
    uint8_t size, flow, effect_count;
    struct effect effects[3];
};

static inline void instruction_add(struct instruction *instruction, enum effect_kind kind,
                                   unsigned reg, unsigned base, int64_t offset)
{
    instruction->effects[instruction->effect_count++] =
        (struct effect){(uint8_t)kind, (uint8_t)reg, (uint8_t)base, (int32_t)offset};
}

/* `bytes` has INSTRUCTION_MOST_BYTES. Each architecture has a file for these two. */
struct instruction instruction_decode(const uint8_t *bytes, uint64_t address, bool is_narrow);

/* If the bytes look like a call, or like taking the address of code: that address. Else 0. */
uint64_t instruction_guess_reference(const uint8_t *bytes, uint64_t address);
