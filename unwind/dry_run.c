#include "unwind/dry_run.h"

#include "unwind/endings.h"

enum {
    MOST_STEPS = 16384,
    MOST_PENDING = 1024,
    MOST_GUESSES = 64,
};

static struct dry_run_slot *slot_at(struct dry_run *run, struct term address)
{
    for (size_t i = 0; i < run->slot_count; i++)
        if (term_equals(run->slots[i].address, address))
            return &run->slots[i];
    return NULL;
}

static void store(struct dry_run *run, struct term address, struct term value)
{
    struct dry_run_slot *slot = slot_at(run, address);
    if (!slot && run->slot_count < DRY_RUN_SLOTS && address.base != TERM_UNKNOWN)
        slot = &run->slots[run->slot_count++];
    if (slot)
        *slot = (struct dry_run_slot){address, value};
}

/* SP keeps an identity when it is aligned, say, so that what is pushed then can be popped again. */
static void set(struct dry_run *run, unsigned reg, struct term value)
{
    if (reg == ARCH_SP && value.base == TERM_UNKNOWN &&
        ARCH_REGISTER_COUNT + run->opaque_count < TERM_UNKNOWN)
        value = term_of(ARCH_REGISTER_COUNT + (unsigned)run->opaque_count++);
    if (reg < ARCH_REGISTER_COUNT)
        run->registers[reg] = value;
}

void dry_run_apply(struct dry_run *run, const struct instruction *instruction)
{
    for (size_t i = 0; i < instruction->effect_count; i++) {
        const struct effect *effect = &instruction->effects[i];
        struct term sum = term_plus(run->registers[effect->base], effect->offset);
        if (effect->kind == EFFECT_STORE) {
            store(run, sum,
                  effect->reg < ARCH_REGISTER_COUNT ? run->registers[effect->reg]
                                                    : term_of(TERM_UNKNOWN));
        } else if (effect->kind == EFFECT_LOAD) {
            const struct dry_run_slot *slot = slot_at(run, sum);
            set(run, effect->reg, slot ? slot->value : term_load(sum));
        } else {
            set(run, effect->reg, sum);
        }
    }
    for (uint32_t left = instruction->spoiled; left; left &= left - 1)
        set(run, (unsigned)__builtin_ctz(left), term_of(TERM_UNKNOWN));
}

/*
 * False if the path ends there. A call is taken to keep all registers, since code that counts on
 * one knows that it does.
 */
static bool pass_call(Code *code, struct dry_run *run, uint64_t target)
{
    enum ending ending = ending_of(code, target);
    if (ARCH_HAS_LINK_REGISTER)
        run->registers[ARCH_RETURN_ADDRESS] = term_of(TERM_UNKNOWN);
    if (ending != ENDING_UNKNOWN || dry_run_has_called_at(run, run->registers[ARCH_SP]))
        return ending != ENDING_NEVER;
    if (run->call_count == DRY_RUN_CALL_DEPTHS)
        return false;
    run->call_sps[run->call_count++] = run->registers[ARCH_SP];
    return true;
}

bool dry_run_has_called_at(const struct dry_run *run, struct term sp)
{
    for (size_t i = 0; i < run->call_count; i++)
        if (term_equals(run->call_sps[i], sp))
            return true;
    return false;
}

struct path {
    struct dry_run run;
    bool is_behind_call;
    uint64_t callee;
};

/* Those with the fewest calls are the surest, and come first. Guesses come last. */
struct pending {
    GQueue sure, guessed;
};

static void put_off(struct pending *pending, const struct path *path, bool is_doubtful)
{
    GQueue *queue = path->run.guesses ? &pending->guessed : &pending->sure;
    if (queue->length < MOST_PENDING)
        (is_doubtful ? g_queue_push_tail : g_queue_push_head)(queue,
                                                              g_memdup2(path, sizeof(*path)));
}

static struct path *take_next(struct pending *pending)
{
    return g_queue_pop_head(pending->sure.length ? &pending->sure : &pending->guessed);
}

/* False at the end of the path. */
static bool advance(struct dry_run *run, const struct instruction *instruction,
                    struct pending *pending)
{
    dry_run_apply(run, instruction);
    uint64_t next = run->address + instruction->size;
    run->address = instruction->flow == FLOW_JUMP ? instruction->target : next;
    if (instruction->flow == FLOW_CALL)
        put_off(pending, &(struct path){*run, true, instruction->target}, true);
    if (instruction->flow == FLOW_COMPUTED_JUMP && run->guesses++ < MOST_GUESSES)
        put_off(pending, &(struct path){*run}, true);
    if (instruction->flow == FLOW_BRANCH) {
        run->address = MIN(next, instruction->target);
        put_off(pending, &(struct path){*run}, false);
        run->address = MAX(next, instruction->target); /* the way out of loops */
    }
    return instruction->flow == FLOW_ON || instruction->flow == FLOW_BRANCH ||
           instruction->flow == FLOW_JUMP;
}

bool dry_run_all(Code *code, uint64_t start, bool is_return, dry_run_visitor *visit, void *context)
{
    struct path first = {{start}, is_return};
    formula_start(first.run.registers);
    if (is_return)
        code_call_before(code, start, &first.callee);

    struct pair_map seen = {0};
    struct pending pending = {0};
    put_off(&pending, &first, false);
    bool goes_on = true;
    while (goes_on && pending.sure.length + pending.guessed.length > 0) {
        g_autofree struct path *path = take_next(&pending);
        struct dry_run *run = &path->run;
        bool is_alive = !path->is_behind_call || pass_call(code, run, path->callee);
        while (is_alive && (*pair_map_slot(&seen, run->address, 0))++ == 0) {
            struct instruction instruction = code_instruction(code, run->address);
            goes_on = seen.count < MOST_STEPS && visit(context, run, &instruction);
            is_alive = goes_on && advance(run, &instruction, &pending);
        }
    }
    g_queue_clear_full(&pending.sure, g_free);
    g_queue_clear_full(&pending.guessed, g_free);
    pair_map_clear(&seen);
    return goes_on;
}
