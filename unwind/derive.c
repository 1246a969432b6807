#include "unwind/derive.h"

#include "unwind/dry_run.h"

enum {
    MOST_ENTRIES_TRIED = 4,
    LONGEST_FUNCTION = 32 << 10, /* that is run from its entry */
};

struct search {
    Code *code;
    Reaches *reaches;
    uint64_t goal;
    struct formula *found, *guess;
};

/*
 * A call that never returns is followed by another function, whose return address then seems to lie
 * at that call's SP. Only hand-written code calls without a frame, and then its own helpers.
 */
static bool has_run_into_neighbour(const struct search *search, const struct dry_run *run,
                                   struct term slot)
{
    for (size_t i = 0; !ARCH_HAS_LINK_REGISTER && i < run->call_count; i++) {
        if (!term_equals(run->calls[i].sp, slot))
            continue;
        const struct reach *callee =
            run->calls[i].target ? reaches_from(search->reaches, run->calls[i].target) : NULL;
        return !callee || !callee->is_helper;
    }
    return false;
}

static struct formula *formula_at_return(const struct search *search, struct dry_run run,
                                         struct instruction leaving)
{
    int64_t word = (int64_t)code_word_bytes(search->code);
    if (leaving.flow != FLOW_RETURN && !ARCH_HAS_LINK_REGISTER) {
        instruction_add(&leaving, EFFECT_LOAD, ARCH_RETURN_ADDRESS, ARCH_SP, 0);
        instruction_add(&leaving, EFFECT_SET, ARCH_SP, ARCH_SP, word);
    }
    dry_run_apply(&run, &leaving);
    struct term *terms = run.registers;
    struct term slot = term_address(terms[ARCH_RETURN_ADDRESS]);
    if (has_run_into_neighbour(search, &run, slot))
        return NULL;
    terms[ARCH_PC] = terms[ARCH_RETURN_ADDRESS];
    if (!term_is_known(terms[ARCH_SP]) && !ARCH_HAS_LINK_REGISTER) /* it pops a list of arguments */
        terms[ARCH_SP] = term_plus(slot, word);
    return formula_new(terms);
}

static bool look_for_return(void *context, const struct dry_run *run,
                            const struct instruction *instruction)
{
    struct search *search = context;
    if (instruction->flow == FLOW_RETURN || instruction->flow == FLOW_TAIL_CALL)
        search->found = formula_at_return(search, *run, *instruction);
    else if (instruction->flow == FLOW_COMPUTED_JUMP && !search->guess)
        search->guess = formula_at_return(search, *run, *instruction);
    return !search->found;
}

static bool is_on_entry_stack(struct term term)
{
    return term.base == ARCH_SP && term.loads == 0;
}

static struct formula *formula_from_entry(const struct dry_run *run, int64_t word)
{
    unsigned holder = is_on_entry_stack(run->registers[ARCH_SP]) ? ARCH_SP : ARCH_FP;
    if (!is_on_entry_stack(run->registers[holder]))
        return NULL;
    struct term entry_sp = term_plus(term_of(holder), -(int64_t)run->registers[holder].offset[0]);
    struct term terms[ARCH_REGISTER_COUNT];
    for (unsigned reg = 0; reg < ARCH_REGISTER_COUNT; reg++)
        terms[reg] = term_of(term_equals(run->registers[reg], term_of(reg)) ? reg : TERM_UNKNOWN);
    for (size_t i = run->slot_count; i-- > 0;) {
        const struct dry_run_slot *slot = &run->slots[i];
        if (is_on_entry_stack(slot->address) && term_is_known(slot->value) &&
            term_equals(slot->value, term_of(slot->value.base)))
            terms[slot->value.base] = term_load(term_plus(entry_sp, slot->address.offset[0]));
    }
    terms[ARCH_PC] = ARCH_HAS_LINK_REGISTER ? terms[ARCH_RETURN_ADDRESS] : term_load(entry_sp);
    terms[ARCH_SP] = term_plus(entry_sp, ARCH_HAS_LINK_REGISTER ? 0 : word);
    return formula_new(terms);
}

static bool look_for_goal(void *context, const struct dry_run *run,
                          const struct instruction *instruction)
{
    struct search *search = context;
    if (run->address == search->goal)
        search->found = formula_from_entry(run, (int64_t)code_word_bytes(search->code));
    return run->address != search->goal;
}

static void run_from_entries(struct search *search, uint64_t inside, uint64_t known_entry)
{
    uint64_t below = inside;
    for (int tried = 0; !search->found && tried < MOST_ENTRIES_TRIED; tried++) {
        uint64_t entry = code_entry_below(search->code, below);
        entry = known_entry <= below ? MAX(entry, known_entry) : entry;
        if (!entry || inside - entry > LONGEST_FUNCTION)
            return;
        dry_run_all(search->code, entry, false, look_for_goal, search);
        below = entry - 1;
    }
}

struct derived derive_frame(Code *code, Reaches *reaches, uint64_t address, bool is_return,
                            uint64_t entry)
{
    struct search search = {code, reaches, address};
    bool never_returns =
        dry_run_all(code, address, is_return, look_for_return, &search) && !search.guess;
    run_from_entries(&search, address - is_return, entry);
    if (!search.found)
        return (struct derived){search.guess, true, never_returns};
    g_free(search.guess);
    return (struct derived){search.found, false, never_returns};
}
