#include "profiler/record/runtimes/jvm/jvm_preview.h"

#include "unwind/instruction.h"

enum {
    REGISTERS = 17,
    ALIGNED_SP = REGISTERS, /* a base whose value is unknown, but which has slots */
    CALL_SPOILS = 0x0f37,
    MOST_STORES = 48,
    MOST_FORKS = 32,
    WINDOW_BYTES = 256,
    STEPS_IN_STUB = 1500,
    STEPS_ELSEWHERE = 160,
    /* A method's code that leaves SP alone for so long is taken to be in its body. */
    QUIET_STEPS = 20,
    LONGEST_OSR_PROLOGUE = 24,
};

struct state {
    uint64_t pc;
    struct jvm_value registers[REGISTERS];
    struct store {
        struct jvm_value address, value;
    } stores[MOST_STORES];
    size_t store_count;
};

struct preview {
    const struct jvm *jvm;
    const struct jvm_blob *blob;
    const GArray *points;
    struct state now;
    uint64_t window_start;
    size_t window_size;
    uint8_t window[WINDOW_BYTES];
    uint64_t forks[MOST_FORKS]; /* the branches that were passed */
    size_t fork_count;
};

static struct jvm_value plus(struct jvm_value value, int64_t offset)
{
    if (offset == 0)
        return value;
    bool fits = !__builtin_add_overflow(value.offset, offset, &value.offset);
    return value.kind == JVM_SUM && fits ? value : (struct jvm_value){JVM_UNKNOWN};
}

static bool is_same(struct jvm_value one, struct jvm_value other)
{
    return one.kind == other.kind && one.base == other.base && one.offset == other.offset;
}

static struct jvm_value load(const struct state *state, struct jvm_value address)
{
    for (size_t i = state->store_count; i-- > 0;)
        if (is_same(state->stores[i].address, address))
            return state->stores[i].value;
    bool is_known = address.kind == JVM_SUM && state->store_count < MOST_STORES;
    return (struct jvm_value){is_known ? JVM_SAVED : JVM_UNKNOWN, address.base, address.offset};
}

static struct jvm_value value_of(const struct state *state, unsigned number)
{
    return number < REGISTERS ? state->registers[number] : (struct jvm_value){JVM_UNKNOWN};
}

static void apply(struct state *state, const struct instruction *instruction)
{
    for (size_t i = 0; i < instruction->effect_count; i++) {
        const struct effect *effect = &instruction->effects[i];
        struct jvm_value sum = plus(value_of(state, effect->base), effect->offset);
        if (effect->kind != EFFECT_STORE && effect->reg < REGISTERS)
            state->registers[effect->reg] = effect->kind == EFFECT_SET ? sum : load(state, sum);
        else if (effect->kind == EFFECT_STORE && effect->base == ARCH_SP && sum.kind == JVM_SUM &&
                 state->store_count < MOST_STORES)
            state->stores[state->store_count++] = (struct store){sum, value_of(state, effect->reg)};
    }
    uint32_t spoiled = instruction->flow == FLOW_CALL ? CALL_SPOILS : instruction->spoiled;
    for (unsigned number = 0; number < REGISTERS; number++)
        if (spoiled >> number & 1)
            state->registers[number] =
                (struct jvm_value){number == ARCH_SP ? JVM_SUM : JVM_UNKNOWN, ALIGNED_SP};
}

/* NULL if it cannot be read. */
static const uint8_t *fetch(struct preview *preview)
{
    const struct memory *memory = preview->jvm->memory;
    uint64_t offset = preview->now.pc - preview->window_start;
    if (offset > preview->window_size || preview->window_size - offset < INSTRUCTION_MOST_BYTES) {
        preview->window_start = preview->now.pc;
        preview->window_size =
            memory->read(memory->context, preview->now.pc, preview->window, WINDOW_BYTES);
        offset = 0;
    }
    return preview->window_size < INSTRUCTION_MOST_BYTES ? NULL : preview->window + offset;
}

/* Of jmp *REGISTER. */
static unsigned jump_register(const uint8_t *code)
{
    static const uint8_t low_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    bool is_high = code[0] == 0x41;
    code += is_high;
    if (code[0] != 0xff || (code[1] & 0xf8) != 0xe0)
        return INSTRUCTION_NO_REGISTER;
    return is_high ? 8U + code[1] % 8 : low_numbers[code[1] % 8];
}

/* A loop is left when its branch is met for the second time. */
static bool takes_branch(struct preview *preview, uint64_t pc, uint64_t target)
{
    if (target < pc || target >= preview->blob->end)
        return false;
    for (size_t i = 0; i < MIN(preview->fork_count, MOST_FORKS); i++) {
        if (preview->forks[i] == pc) {
            preview->forks[i] = 0;
            return true;
        }
    }
    preview->forks[preview->fork_count++ % MOST_FORKS] = pc;
    return false;
}

static struct jvm_rule frame_ending_at(const struct state *state, struct jvm_value end)
{
    return (struct jvm_rule){load(state, plus(end, -JVM_WORD)), end,
                             load(state, plus(end, -2 * (int64_t)JVM_WORD))};
}

struct jvm_rule jvm_preview_fixed_frame(uint8_t base, uint64_t bytes)
{
    return frame_ending_at(&(struct state){0}, (struct jvm_value){JVM_SUM, base, (int32_t)bytes});
}

static struct jvm_rule tail_call(const struct state *state)
{
    struct jvm_value sp = state->registers[ARCH_SP];
    return (struct jvm_rule){load(state, sp), plus(sp, JVM_WORD), state->registers[ARCH_FP]};
}

/* Only a prologue takes stack for good. Elsewhere the preview has ended in some passing need. */
static struct jvm_rule method_body(const struct preview *preview, uint64_t start)
{
    const struct jvm_blob *blob = preview->blob;
    struct jvm_value sp = preview->now.registers[ARCH_SP];
    bool is_prologue =
        start < blob->frame_complete || start - blob->osr_entry < LONGEST_OSR_PROLOGUE;
    if (!is_prologue && sp.base == ARCH_SP && sp.offset < 0)
        return jvm_preview_fixed_frame(ARCH_SP, blob->frame_bytes);
    return frame_ending_at(&preview->now, plus(sp, (int64_t)blob->frame_bytes));
}

/* The interpreter returns by a jump to a register. An adapter leaves the caller's SP in one. */
static struct jvm_rule computed_jump(const struct preview *preview, const uint8_t *code)
{
    const struct state *now = &preview->now;
    struct jvm_rule rule = tail_call(now);
    if (preview->blob->kind == JVM_BLOB_INTERPRETER)
        return (struct jvm_rule){value_of(now, jump_register(code)), now->registers[ARCH_SP],
                                 rule.fp};
    if (preview->blob->kind == JVM_BLOB_ADAPTER)
        rule.sp = now->registers[JVM_SENDER_REGISTER];
    return rule;
}

static bool links_frame(const struct instruction *instruction)
{
    const struct effect *effect = instruction->effects;
    return instruction->effect_count == 1 && effect->kind == EFFECT_SET && effect->reg == ARCH_FP &&
           effect->base == ARCH_SP;
}

/* Returns false, with the rule, if the instruction ends the preview. */
static bool pass(struct preview *preview, const uint8_t *code,
                 const struct instruction *instruction, struct jvm_rule *rule)
{
    const struct jvm_blob *blob = preview->blob;
    struct state *now = &preview->now;
    uint64_t target = instruction->target;
    bool leaves = instruction->flow == FLOW_JUMP && (target < blob->code || target >= blob->end);
    if (instruction->flow == FLOW_RETURN || leaves) {
        *rule = tail_call(now);
    } else if (instruction->flow == FLOW_COMPUTED_JUMP || instruction->flow == FLOW_TAIL_CALL) {
        *rule = computed_jump(preview, code);
    } else if (blob->kind == JVM_BLOB_INTERPRETER && links_frame(instruction)) {
        *rule = frame_ending_at(now, plus(now->registers[ARCH_SP], 2 * (int64_t)JVM_WORD));
        rule->sp = now->registers[JVM_SENDER_REGISTER];
    } else {
        bool jumps = instruction->flow == FLOW_JUMP ||
                     (instruction->flow == FLOW_BRANCH && takes_branch(preview, now->pc, target));
        apply(now, instruction);
        now->pc = jumps ? target : now->pc + instruction->size;
        return true;
    }
    return false;
}

static bool is_in_body(const struct preview *preview, const struct instruction *instruction)
{
    return instruction->flow == FLOW_COMPUTED_JUMP ||
           (instruction->flow == FLOW_CALL &&
            jvm_scopes_has_point(preview->blob, preview->points,
                                 preview->now.pc + instruction->size));
}

struct jvm_rule jvm_preview(const struct jvm *jvm, const struct jvm_blob *blob,
                            const GArray *points, uint64_t pc)
{
    struct preview preview = {jvm, blob, points, {pc}};
    for (unsigned number = 0; number < REGISTERS; number++)
        preview.now.registers[number] = (struct jvm_value){JVM_SUM, (uint8_t)number};
    bool has_body = points && blob->frame_bytes;
    size_t most_steps = blob->kind == JVM_BLOB_STUB ? STEPS_IN_STUB : STEPS_ELSEWHERE;
    struct jvm_rule rule = {0};
    const uint8_t *code;
    for (size_t step = 0, quiet = 0; step < most_steps && (code = fetch(&preview)); step++) {
        struct instruction instruction = instruction_decode(code, preview.now.pc, false);
        struct jvm_value sp = preview.now.registers[ARCH_SP];
        if (instruction.flow == FLOW_STOP ||
            (has_body && (quiet == QUIET_STEPS || is_in_body(&preview, &instruction))))
            break;
        if (!pass(&preview, code, &instruction, &rule))
            return rule;
        bool is_quiet = is_same(sp, preview.now.registers[ARCH_SP]) &&
                        instruction.flow != FLOW_CALL && preview.now.pc > blob->frame_complete;
        quiet = is_quiet ? quiet + 1 : 0;
    }
    return has_body ? method_body(&preview, pc) : rule;
}
