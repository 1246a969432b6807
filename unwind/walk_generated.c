/*
 * What can be known of a frame in generated code, beside its frame pointer. None of it is sure: a
 * runtime's tables can be wrong, and its code is read after the sample.
 */
#include "unwind/walk.h"

static bool may_ask(const struct walk *walk, const struct site *site)
{
    return walk->space->read_generated && !site->image && !walk->shuns_generated_rules &&
           !walk->sp_unknown && !walk->stack->is_narrow;
}

const struct rule *walk_generated_rule(const struct walk *walk, const struct site *site)
{
    const struct unwind_space *space = walk->space;
    return may_ask(walk, site) && space->generated_rule
               ? space->generated_rule(space->context, site->address)
               : NULL;
}

const struct formula *walk_generated_formula(const struct walk *walk, const struct site *site)
{
    const struct unwind_space *space = walk->space;
    struct stub stub = {.is_behind_call = site->is_return};
    return may_ask(walk, site) &&
                   space->read_generated(space->context, site->address + site->is_return,
                                         stub.bytes, sizeof(stub.bytes))
               ? stubs_formula(walk->stubs, &stub)
               : NULL;
}

bool walk_accept_generated(struct walk *walk, const struct site *callee, const struct site *caller)
{
    const struct unwind_space *space = walk->space;
    uint8_t before[8];
    if (walk_call_leads(caller, callee) == LEAD_NO ||
        (!caller->image &&
         space->read_generated(space->context, caller->address + 1 - sizeof(before), before,
                               sizeof(before)) &&
         arch_call_before(before + sizeof(before), &(int64_t){0}) == CALL_NONE))
        return false;
    walk->took_generated_rule = true;
    return true;
}

static void walk_anew(struct walk *walk, const struct walk *fresh, bool shuns_generated_rules)
{
    *walk = *fresh;
    walk->shuns_generated_rules = shuns_generated_rules;
    walk_with_all_registers(walk);
}

void walk_doubting_generated(struct walk *walk)
{
    const struct walk fresh = *walk;
    walk_with_all_registers(walk);
    const struct unwind_result first = walk->result;
    if (!walk->took_generated_rule || first.end == UNWIND_ROOT || first.end == UNWIND_OUT_OF_ROOM)
        return;
    walk_anew(walk, &fresh, true);
    if (walk->result.end != UNWIND_ROOT && walk->result.depth < first.depth)
        walk_anew(walk, &fresh, false);
}
