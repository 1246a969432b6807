#include "profiler/record/runtimes/node/v8_leaf.h"

#include "unwind/instruction.h"

enum {
    WORD = sizeof(uint64_t),
    MOST_INSTRUCTIONS = 400,
    MOST_PATHS = 12,
    MOST_TARGETS = 64,
    REMEMBERED_STORES = 16,
    WINDOW = 512,
    REMEMBERED_INSTRUCTIONS = 16381,
};

enum outcome {
    GOES_ON,
    DEAD_END,
    HAS_FRAME,
    FOUND_CALLER,
};

/* A register whose value is unknown holds 0. */
struct path {
    uint64_t address;
    struct registers registers;
    bool has_called; /* perhaps what never returns, so that unrelated code follows */
    size_t store_count;
    struct {
        uint64_t address, value;
    } stores[REMEMBERED_STORES];
};

struct run {
    const struct v8_leaf *leaf;
    struct path paths[MOST_PATHS]; /* that branches have left for later */
    size_t path_count;
    uint64_t targets[MOST_TARGETS];
    size_t target_count;
    struct registers tail_caller; /* if a computed jump was a call, and no switch. PC 0 if none */
    uint64_t window_start;
    size_t window_size;
    uint8_t window[WINDOW];
};

static uint64_t load(const struct run *run, const struct path *path, uint64_t address)
{
    for (size_t age = 1; age <= MIN(path->store_count, REMEMBERED_STORES); age++)
        if (path->stores[(path->store_count - age) % REMEMBERED_STORES].address == address)
            return path->stores[(path->store_count - age) % REMEMBERED_STORES].value;
    uint64_t value = 0;
    stack_copy_read(run->leaf->stack, address, &value);
    return value;
}

static uint64_t pop(const struct run *run, struct path *path)
{
    path->registers.value[ARCH_SP] += WORD;
    return load(run, path, path->registers.value[ARCH_SP] - WORD);
}

static enum outcome return_from(const struct run *run, struct path *path)
{
    path->registers.value[ARCH_PC] = pop(run, path);
    return path->registers.value[ARCH_PC] ? FOUND_CALLER : DEAD_END;
}

static enum outcome apply(const struct run *run, struct path *path, const struct effect *effect)
{
    uint64_t *values = path->registers.value;
    uint64_t sum = values[effect->base] + (uint64_t)(int64_t)effect->offset;
    bool is_known = effect->reg != INSTRUCTION_NO_REGISTER;
    if (effect->kind == EFFECT_STORE) {
        path->stores[path->store_count % REMEMBERED_STORES].address = sum;
        path->stores[path->store_count++ % REMEMBERED_STORES].value =
            is_known ? values[effect->reg] : 0;
    } else if (effect->reg == ARCH_SP && effect->base == ARCH_FP) {
        return HAS_FRAME;
    } else if (effect->reg == ARCH_FP) {
        /* It is about to point to the record on top of the stack, or to be restored from there. */
        if (effect->base != ARCH_SP || effect->offset != 0)
            return DEAD_END;
        values[ARCH_FP] = pop(run, path);
        return return_from(run, path);
    } else if (is_known) {
        values[effect->reg] = effect->kind == EFFECT_SET ? sum : load(run, path, sum);
    }
    return GOES_ON;
}

static bool is_new_target(struct run *run, uint64_t address)
{
    for (size_t i = 0; i < run->target_count; i++)
        if (run->targets[i] == address)
            return false;
    if (run->target_count == MOST_TARGETS)
        return false;
    run->targets[run->target_count++] = address;
    return true;
}

static enum outcome follow(struct run *run, struct path *path,
                           const struct instruction *instruction)
{
    const struct v8_leaf *leaf = run->leaf;
    switch (instruction->flow) {
    case FLOW_BRANCH:
        if (run->path_count < MOST_PATHS && is_new_target(run, instruction->target)) {
            run->paths[run->path_count] = *path;
            run->paths[run->path_count++].address = instruction->target;
        }
        return GOES_ON;
    case FLOW_JUMP:
        path->address = instruction->target;
        return is_new_target(run, path->address) ? GOES_ON : DEAD_END;
    case FLOW_CALL:
        if (path->address <= leaf->frameless_end)
            return return_from(run, path);
        path->has_called = true;
        return leaf->doubts_calls ? GOES_ON : HAS_FRAME;
    case FLOW_RETURN:
        return path->registers.value[ARCH_PC] ? FOUND_CALLER : DEAD_END;
    case FLOW_TAIL_CALL:
    case FLOW_COMPUTED_JUMP:
        if (!run->tail_caller.value[ARCH_PC] && return_from(run, path) == FOUND_CALLER &&
            leaf->is_return_address(leaf->context, path->registers.value[ARCH_PC]))
            run->tail_caller = path->registers;
        return DEAD_END;
    default:
        return instruction->flow == FLOW_ON ? GOES_ON : DEAD_END;
    }
}

static const uint8_t *fetch(struct run *run, uint64_t address)
{
    const struct memory *memory = run->leaf->memory;
    uint64_t offset = address - run->window_start;
    if (offset < run->window_size && run->window_size - offset >= INSTRUCTION_MOST_BYTES)
        return run->window + offset;
    run->window_start = address;
    run->window_size = memory->read(memory->context, address, run->window, WINDOW);
    return run->window_size >= INSTRUCTION_MOST_BYTES ? run->window : NULL;
}

/* Decoding costs more than all the rest, and depends only on the bytes and their address. */
static struct instruction decode(const uint8_t *bytes, uint64_t address)
{
    static struct decoded {
        uint64_t address;
        uint8_t bytes[INSTRUCTION_MOST_BYTES];
        struct instruction instruction;
    } cache[REMEMBERED_INSTRUCTIONS];
    struct decoded *known = &cache[address % REMEMBERED_INSTRUCTIONS];
    if (known->address != address || memcmp(known->bytes, bytes, sizeof(known->bytes)) != 0) {
        *known =
            (struct decoded){address, .instruction = instruction_decode(bytes, address, false)};
        memcpy(known->bytes, bytes, sizeof(known->bytes));
    }
    return known->instruction;
}

static enum outcome execute(struct run *run, struct path *path)
{
    const uint8_t *bytes = fetch(run, path->address);
    if (!bytes)
        return DEAD_END;
    struct instruction instruction = decode(bytes, path->address);
    path->address += instruction.size;
    /* An SP that skips arguments may stay as it is, since the return address is pushed anew. */
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        if (instruction.spoiled >> number & 1 && number != ARCH_SP && number != ARCH_FP)
            path->registers.value[number] = 0;
    enum outcome outcome = GOES_ON;
    for (size_t i = 0; i < instruction.effect_count && outcome == GOES_ON; i++)
        outcome = apply(run, path, &instruction.effects[i]);
    return outcome == GOES_ON ? follow(run, path, &instruction) : outcome;
}

bool v8_leaf_step(const struct v8_leaf *leaf, struct registers *registers)
{
    struct run run = {leaf};
    struct path path = {registers->value[ARCH_PC], *registers};
    enum outcome outcome = GOES_ON;
    for (size_t count = 0; count < MOST_INSTRUCTIONS && outcome == GOES_ON; count++) {
        outcome = execute(&run, &path);
        if (outcome == DEAD_END && run.path_count > 0) {
            path = run.paths[--run.path_count];
            outcome = GOES_ON;
        }
    }
    const struct registers *caller = outcome == FOUND_CALLER ? &path.registers : &run.tail_caller;
    if (outcome == HAS_FRAME || !caller->value[ARCH_PC] ||
        (path.has_called && !leaf->is_return_address(leaf->context, caller->value[ARCH_PC])))
        return false;
    registers->value[ARCH_PC] = caller->value[ARCH_PC];
    registers->value[ARCH_FP] = caller->value[ARCH_FP];
    registers->value[ARCH_SP] = MAX(caller->value[ARCH_SP], registers->value[ARCH_SP]);
    return true;
}
