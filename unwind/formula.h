/* A frame rule of the most general kind: each register of the caller as a term over ours. */
#pragma once

#include "unwind/arch.h"
#include "unwind/stack_copy.h"

enum {
    TERM_MOST_LOADS = 2,
    TERM_UNKNOWN = UINT8_MAX,
};

/* A register plus offset[0]; then, for each load, the word at that address plus the next offset. */
struct term {
    uint8_t base; /* beyond the registers, a value of which only its identity is known */
    uint8_t loads;
    int32_t offset[TERM_MOST_LOADS + 1];
};

static inline struct term term_of(unsigned base)
{
    return (struct term){(uint8_t)base};
}

static inline struct term term_plus(struct term term, int64_t amount)
{
    return __builtin_add_overflow(term.offset[term.loads], amount, &term.offset[term.loads])
               ? term_of(TERM_UNKNOWN)
               : term;
}

static inline struct term term_load(struct term address)
{
    return address.loads++ < TERM_MOST_LOADS ? address : term_of(TERM_UNKNOWN);
}

/* Of a term that ends in a load and adds nothing to it. */
static inline struct term term_address(struct term loaded)
{
    return loaded.loads > 0 && loaded.offset[loaded.loads--] == 0 ? loaded : term_of(TERM_UNKNOWN);
}

static inline bool term_is_known(struct term term)
{
    return term.base < ARCH_REGISTER_COUNT;
}

static inline bool term_equals(struct term a, struct term b)
{
    return a.base == b.base && a.base != TERM_UNKNOWN && a.loads == b.loads &&
           memcmp(a.offset, b.offset, sizeof(a.offset)) == 0;
}

struct formula;

/* Sets each register to its own value. */
void formula_start(struct term terms[ARCH_REGISTER_COUNT]);

/* NULL unless SP and PC are known. Any other unknown register is taken to be unchanged. */
struct formula *formula_new(const struct term terms[ARCH_REGISTER_COUNT]);

/* Whether the return address lies right above where the frame pointer points. */
bool formula_keeps_frame_pointer(const struct formula *formula, size_t word_bytes);

/* Leaves the caller's registers in `registers`. If it fails, `missed` could not be read. */
bool formula_apply(const struct formula *formula, const struct stack_copy *stack,
                   struct registers *registers, uint64_t *missed);
