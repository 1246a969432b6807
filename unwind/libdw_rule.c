#include "unwind/libdw_rule.h"

#include <dwarf.h>
#include <stdlib.h>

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

bool libdw_rule_learn(Dwarf_CFI *cfi, uint64_t address, uint64_t *bytes_left, struct rule *rule)
{
    Dwarf_Frame *frame;
    struct memory_cap cap = memory_cap_set(*bytes_left);
    bool is_found = dwarf_cfi_addrframe(cfi, address, &frame) == 0;
    uint64_t kept = memory_cap_lift(cap);
    *bytes_left -= kept < *bytes_left ? kept : *bytes_left;
    if (!is_found)
        return false;

    *rule = (struct rule){.kind = RULE_SIMPLE};
    bool simple =
        dwarf_frame_info(frame, NULL, NULL, NULL) == ARCH_RETURN_ADDRESS && read_cfa(frame, rule);
    for (size_t i = 0; simple && i < ARCH_SAVED_COUNT; i++)
        simple = read_slot(frame, i, rule);
    free(frame);
    return simple;
}
