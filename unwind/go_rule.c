#include "unwind/go_rule.h"

#include <glib.h>

#include "unwind/formula.h"

enum {
    PUSHED_BEFORE_INTERRUPT = 16 /* on arm64, to keep the interrupted code's link register */
};

static bool is_one_of(const struct go_function *function, const char *first, const char *second)
{
    return g_str_equal(function->name, first) || g_str_equal(function->name, second);
}

static struct rule as_formula(int32_t size, size_t word_bytes, bool interrupts)
{
    struct term terms[ARCH_REGISTER_COUNT];
    struct term top = term_plus(term_of(ARCH_SP), size);
    formula_start(terms);
    if (ARCH_HAS_LINK_REGISTER) {
        terms[ARCH_PC] = size ? term_load(term_of(ARCH_SP)) : term_of(ARCH_RETURN_ADDRESS);
        terms[ARCH_RETURN_ADDRESS] = term_load(top);
        terms[ARCH_SP] = term_plus(top, interrupts ? PUSHED_BEFORE_INTERRUPT : 0);
    } else {
        terms[ARCH_PC] = term_load(top);
        terms[ARCH_SP] = term_plus(top, (int64_t)word_bytes);
    }
    if (size && word_bytes == sizeof(uint64_t))
        terms[ARCH_FP] = term_load(term_plus(ARCH_HAS_LINK_REGISTER ? term_of(ARCH_SP) : top, -8));
    return (struct rule){RULE_FORMULA, .interrupts = interrupts, .row = formula_new(terms)};
}

/* On arm64 the return address lies at SP, and the frame pointer below it. */
static bool as_simple(int32_t size, struct rule *rule)
{
    *rule = rule_without_frame(size);
    if (size == 0)
        return true;
    if (!ARCH_HAS_LINK_REGISTER)
        return rule_set_slot(rule, SAVED_FRAME_POINTER, -16);
    return rule_set_slot(rule, SAVED_RETURN_ADDRESS, -size) &&
           rule_set_slot(rule, SAVED_FRAME_POINTER, -size - 8);
}

bool go_rule_learn(const GoTable *table, uint64_t address, size_t word_bytes, struct rule *rule)
{
    struct go_function function;
    int32_t size = go_table_function(table, address, &function)
                       ? go_table_frame_size(table, &function, address)
                       : -1;
    if (size < 0 || size > INT32_MAX / 2)
        return false;

    bool is_wide = word_bytes == sizeof(uint64_t);
    bool interrupts = g_str_equal(function.name, "runtime.asyncPreempt") ||
                      is_one_of(&function, "runtime.sigpanic", "runtime.sigpanic0");
    /* The scheduler starts at mcall, and works for no goroutine. A signal's frame has a caller. */
    if (g_str_equal(function.name, "runtime.mcall") ||
        (function.is_top && !g_str_equal(function.name, "runtime.sigtramp")))
        *rule = (struct rule){RULE_ROOT};
    else if (function.writes_sp)
        *rule = (struct rule){is_wide && !is_one_of(&function, "runtime.morestack", "gogo")
                                  ? RULE_SWITCH
                                  : RULE_CUT_OFF};
    else if (interrupts || !is_wide || !as_simple(size, rule))
        *rule = as_formula(size, word_bytes, interrupts);
    rule->keeps_frame_pointer = is_wide && size > 0;
    return true;
}
