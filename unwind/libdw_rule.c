#include "unwind/libdw_rule.h"

#include <dwarf.h>
#include <stdlib.h>

#include "unwind/formula.h"
#include "unwind/memory_cap.h"

static bool read_cfa(Dwarf_Frame *frame, struct rule *rule)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count != 1 || ops[0].atom != DW_OP_bregx ||
        ops[0].number >= ARCH_REGISTER_COUNT)
        return false;
    rule->cfa_register = (uint8_t)ops[0].number;
    rule->cfa_offset = (int32_t)ops[0].number2;
    return rule->cfa_offset == (int64_t)ops[0].number2;
}

static bool read_slot(Dwarf_Frame *frame, size_t index, struct rule *rule)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_register(frame, arch_saved_registers[index], room, &ops, &count) != 0)
        return false;

    /* libdw calls some unsaved registers undefined; only for the return address is that meant. */
    if (count == 0) {
        if (ops && index == SAVED_RETURN_ADDRESS)
            rule->kind = RULE_ROOT;
        rule->slot[index] = RULE_UNCHANGED;
        return true;
    }
    if (ops[0].atom != DW_OP_call_frame_cfa)
        return false;
    if (count == 1)
        return rule_set_slot(rule, index, 0);
    return count == 2 && ops[1].atom == DW_OP_plus_uconst &&
           rule_set_slot(rule, index, (int64_t)ops[1].number);
}

static unsigned our_number(uint64_t number, bool is_narrow)
{
    /* eax, ecx, edx, ebx, esp, ebp, esi, edi and eip, as x86-64 numbers them */
    static const uint8_t of_32_bits[] = {0, 2, 1, 3, 7, 6, 4, 5, 16};
    if (is_narrow)
        return number < sizeof(of_32_bits) ? of_32_bits[number] : TERM_UNKNOWN;
    return number < ARCH_REGISTER_COUNT ? (unsigned)number : TERM_UNKNOWN;
}

static struct term after_operation(struct term top, const Dwarf_Op *op, struct term cfa,
                                   bool is_narrow)
{
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return term_plus(term_of(our_number(op->atom - (unsigned)DW_OP_breg0, is_narrow)),
                         (int64_t)op->number);
    switch (op->atom) {
    case DW_OP_bregx:
    case DW_OP_regx:
        return term_plus(term_of(our_number(op->number, is_narrow)), (int64_t)op->number2);
    case DW_OP_call_frame_cfa:
        return cfa;
    case DW_OP_plus_uconst:
        return term_plus(top, (int64_t)op->number);
    case DW_OP_deref:
        return term_load(top);
    case DW_OP_stack_value:
        return top;
    default:
        return term_of(TERM_UNKNOWN);
    }
}

static struct term term_from(const Dwarf_Op *ops, size_t count, struct term cfa, bool is_narrow)
{
    struct term top = term_of(TERM_UNKNOWN);
    for (size_t i = 0; i < count && (i == 0 || term_is_known(top)); i++)
        top = after_operation(top, &ops[i], cfa, is_narrow);
    return top;
}

static bool read_formula(Dwarf_Frame *frame, bool is_narrow, struct rule *rule)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops;
    size_t count;
    bool is_signal;
    int returning = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (returning < 0 || our_number((unsigned)returning, is_narrow) != ARCH_RETURN_ADDRESS ||
        dwarf_frame_cfa(frame, &ops, &count) != 0)
        return false;
    struct term cfa = term_from(ops, count, term_of(TERM_UNKNOWN), is_narrow);
    struct term terms[ARCH_REGISTER_COUNT];
    formula_start(terms);
    for (int number = 0; number <= returning; number++) {
        if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
            return false;
        if (count == 0 && ops && number == returning) {
            *rule = (struct rule){RULE_ROOT};
            return true;
        }
        if (count == 0)
            continue;
        struct term term = term_from(ops, count, cfa, is_narrow);
        bool is_value =
            ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx;
        terms[our_number((unsigned)number, is_narrow)] = is_value ? term : term_load(term);
    }
    terms[ARCH_SP] = cfa;
    terms[ARCH_PC] = terms[ARCH_RETURN_ADDRESS];
    *rule = (struct rule){RULE_FORMULA, .interrupts = is_signal, .row = formula_new(terms)};
    return rule->row;
}

bool libdw_rule_learn(Dwarf_CFI *cfi, uint64_t address, bool is_narrow, uint64_t *bytes_left,
                      struct rule *rule)
{
    Dwarf_Frame *frame;
    struct memory_cap cap = memory_cap_set(*bytes_left);
    bool is_found = dwarf_cfi_addrframe(cfi, address, &frame) == 0;
    uint64_t kept = memory_cap_lift(cap);
    *bytes_left -= kept < *bytes_left ? kept : *bytes_left;
    if (!is_found)
        return false;

    *rule = (struct rule){.kind = RULE_SIMPLE};
    bool simple = !is_narrow && dwarf_frame_info(frame, NULL, NULL, NULL) == ARCH_RETURN_ADDRESS &&
                  read_cfa(frame, rule);
    for (size_t i = 0; simple && i < ARCH_SAVED_COUNT; i++)
        simple = read_slot(frame, i, rule);
    bool is_read = simple || read_formula(frame, is_narrow, rule);
    free(frame);
    return is_read;
}
