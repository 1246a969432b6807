#include "unwind/formula.h"

#include <glib.h>

struct change {
    struct term value;
    unsigned target;
};

/* The first two changes are those of PC and SP. */
struct formula {
    size_t count;
    struct change changes[];
};

void formula_start(struct term terms[ARCH_REGISTER_COUNT])
{
    for (unsigned i = 0; i < ARCH_REGISTER_COUNT; i++)
        terms[i] = term_of(i);
}

struct formula *formula_new(const struct term terms[ARCH_REGISTER_COUNT])
{
    if (!term_is_known(terms[ARCH_PC]) || !term_is_known(terms[ARCH_SP]))
        return NULL;
    struct change changes[ARCH_REGISTER_COUNT] = {{terms[ARCH_PC], ARCH_PC},
                                                  {terms[ARCH_SP], ARCH_SP}};
    size_t count = 2;
    for (unsigned i = 0; i < ARCH_REGISTER_COUNT; i++)
        if (i != ARCH_PC && i != ARCH_SP && term_is_known(terms[i]) &&
            !term_equals(terms[i], term_of(i)))
            changes[count++] = (struct change){terms[i], i};

    struct formula *formula = g_malloc(sizeof(*formula) + count * sizeof(*changes));
    formula->count = count;
    memcpy(formula->changes, changes, count * sizeof(*changes));
    return formula;
}

bool formula_keeps_frame_pointer(const struct formula *formula, size_t word_bytes)
{
    return term_equals(formula->changes[0].value,
                       term_load(term_plus(term_of(ARCH_FP), (int64_t)word_bytes)));
}

/* If it fails, `value` is the address that could not be read. */
static bool evaluate(struct term term, const struct stack_copy *stack,
                     const struct registers *registers, uint64_t *value)
{
    *value = registers->value[term.base];
    for (size_t i = 0;; i++) {
        *value += (uint64_t)(int64_t)term.offset[i];
        *value &= stack->is_narrow ? UINT32_MAX : UINT64_MAX;
        if (i == term.loads)
            return true;
        if (!stack_copy_read_word(stack, *value, value))
            return false;
    }
}

bool formula_apply(const struct formula *formula, const struct stack_copy *stack,
                   struct registers *registers, uint64_t *missed)
{
    struct registers caller = *registers;
    for (size_t i = 0; i < formula->count; i++) {
        uint64_t value;
        /* A register whose slot lies below the copy has been popped already. */
        if (evaluate(formula->changes[i].value, stack, registers, &value)) {
            caller.value[formula->changes[i].target] = value;
        } else if (i < 2) {
            *missed = value;
            return false;
        }
    }
    *registers = caller;
    return true;
}
