#include "unwind/derive.h"

#include "unwind/dry_run.h"

enum {
    MOST_ENTRIES_TRIED = 4,
    LONGEST_FUNCTION = 32 << 10, /* that is run from its entry */
};

struct search {
    Code *code;
    uint64_t goal;
    bool is_return, has_computed_jump;
    struct formula *found, *guess;
    /* From an entry that may be only a label, since no frame was made after it. */
    struct formula *frameless;
};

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
    /* It has run on into the next function, whose return address would lie right at the call's SP.
     */
    if (!ARCH_HAS_LINK_REGISTER && dry_run_has_called_at(&run, slot))
        return NULL;
    terms[ARCH_PC] = terms[ARCH_RETURN_ADDRESS];
    if (!term_is_known(terms[ARCH_SP]) && !ARCH_HAS_LINK_REGISTER) /* it pops a list of arguments */
        terms[ARCH_SP] = term_plus(slot, word);
    return formula_new(terms);
}

static bool keep(struct search *search, const struct dry_run *run, struct formula *formula)
{
    struct formula **place = run->guesses ? &search->guess : &search->found;
    if (formula) {
        g_free(*place);
        *place = formula;
    }
    return formula;
}

/* A computed jump may be a tail call or a switch. What leads to a return as a switch is likelier.
 */
static bool look_for_return(void *context, const struct dry_run *run,
                            const struct instruction *instruction)
{
    struct search *search = context;
    struct term sp = run->registers[ARCH_SP];
    bool has_popped =
        sp.loads == 0 && (sp.base == ARCH_FP || (sp.base == ARCH_SP && sp.offset[0] > 0));
    bool is_computed = instruction->flow == FLOW_COMPUTED_JUMP;
    search->has_computed_jump |= is_computed;
    if (is_computed && !has_popped) {
        search->guess =
            search->guess ? search->guess : formula_at_return(search, *run, *instruction);
        return true;
    }
    return !(is_computed || instruction->flow == FLOW_RETURN ||
             instruction->flow == FLOW_TAIL_CALL) ||
           !keep(search, run, formula_at_return(search, *run, *instruction));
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
    bool is_there = search->is_return ? instruction->flow == FLOW_CALL &&
                                            run->address + instruction->size == search->goal
                                      : run->address == search->goal;
    bool is_frameless = term_equals(run->registers[ARCH_SP], term_of(ARCH_SP));
    /* No function calls through a pointer without a frame, so such an entry is only a label. */
    bool is_label = search->is_return && !instruction->target && is_frameless;
    /* The function before a true leaf can run on into it, past a call that never returns. */
    bool has_overrun = search->frameless && !search->is_return && run->call_count > 0;
    struct formula **place = is_frameless ? &search->frameless : &search->found;
    if (is_there && !run->guesses && !is_label && !has_overrun && !*place)
        *place = formula_from_entry(run, (int64_t)code_word_bytes(search->code));
    return !is_there && !run->guesses;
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

struct derived derive_frame(Code *code, uint64_t address, bool is_return, uint64_t entry)
{
    struct search search = {code, address, is_return};
    bool never_returns = dry_run_all(code, address, is_return, look_for_return, &search) &&
                         !search.has_computed_jump;
    run_from_entries(&search, address - is_return, entry);
    if (search.found)
        g_free(search.frameless);
    else
        search.found = search.frameless;
    if (!search.found)
        return (struct derived){search.guess, true, never_returns};
    g_free(search.guess);
    return (struct derived){search.found, false, never_returns};
}
