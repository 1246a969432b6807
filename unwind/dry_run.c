#include "unwind/dry_run.h"

#include "base/pair_map.h"

enum {
    MOST_STEPS = 16384,
    MOST_PENDING = 512,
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

/* A call is taken to keep all registers, since code that counts on one knows that it does. */
static void pass_call(struct dry_run *run, uint64_t target)
{
    if (ARCH_HAS_LINK_REGISTER)
        run->registers[ARCH_RETURN_ADDRESS] = term_of(TERM_UNKNOWN);
    size_t depth = 0;
    while (depth < run->call_count && !term_equals(run->calls[depth].sp, run->registers[ARCH_SP]))
        depth++;
    depth = MIN(depth, DRY_RUN_CALL_DEPTHS - 1);
    run->calls[depth] = (struct dry_run_call){run->registers[ARCH_SP], target};
    run->call_count = MAX(run->call_count, depth + 1);
}

/* False at the end of the path. */
static bool advance(struct dry_run *run, const struct instruction *instruction, GArray *pending)
{
    dry_run_apply(run, instruction);
    uint64_t next = run->address + instruction->size;
    if (instruction->flow == FLOW_CALL)
        pass_call(run, instruction->target);
    if (instruction->flow == FLOW_BRANCH && pending->len < MOST_PENDING) {
        /* The way forward leads out of loops, so it is tried first. */
        run->address = MIN(next, instruction->target);
        g_array_append_vals(pending, run, 1);
        next = MAX(next, instruction->target);
    }
    run->address = instruction->flow == FLOW_JUMP ? instruction->target : next;
    return instruction->flow >= FLOW_ON && instruction->flow <= FLOW_CALL;
}

bool dry_run_all(Code *code, uint64_t start, bool is_return, dry_run_visitor *visit, void *context)
{
    struct dry_run run = {start};
    uint64_t target = 0;
    formula_start(run.registers);
    if (is_return && code_call_before(code, start, &target))
        pass_call(&run, target);

    struct pair_map seen = {0};
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(run));
    g_array_append_val(pending, run);
    bool goes_on = true;
    while (goes_on && pending->len > 0) {
        run = g_array_index(pending, struct dry_run, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        while (goes_on && (*pair_map_slot(&seen, run.address, 0))++ == 0) {
            struct instruction instruction = code_instruction(code, run.address);
            goes_on = seen.count < MOST_STEPS && visit(context, &run, &instruction);
            if (!advance(&run, &instruction, pending))
                break;
        }
    }
    pair_map_clear(&seen);
    return goes_on;
}
