#include "profiler/record/runtimes/jvm/jvm_preview.h"

enum {
    MOST_FORKS = 32,
    WINDOW_BYTES = 256,
    STEPS_IN_STUB = 1500,
    STEPS_ELSEWHERE = 160,
    /* A method's code that leaves SP alone for so long is taken to be in its body. */
    QUIET_STEPS = 20,
    LONGEST_OSR_PROLOGUE = 24,
};

struct preview {
    const struct jvm *jvm;
    const struct jvm_blob *blob;
    const GArray *points;
    uint64_t pc;
    struct jvm_machine now;
    uint64_t window_start;
    size_t window_size;
    uint8_t window[WINDOW_BYTES];
    uint64_t forks[MOST_FORKS]; /* the branches that were passed */
    size_t fork_count;
};

/* NULL if it cannot be read. */
static const uint8_t *fetch(struct preview *preview)
{
    const struct memory *memory = preview->jvm->memory;
    uint64_t offset = preview->pc - preview->window_start;
    if (offset > preview->window_size || preview->window_size - offset < INSTRUCTION_MOST_BYTES) {
        preview->window_start = preview->pc;
        preview->window_size =
            memory->read(memory->context, preview->pc, preview->window, WINDOW_BYTES);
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

static struct jvm_rule frame_ending_at(const struct jvm_machine *machine, struct jvm_value end)
{
    return (struct jvm_rule){
        jvm_machine_load(machine, jvm_value_plus(end, -JVM_WORD)), end,
        jvm_machine_load(machine, jvm_value_plus(end, -2 * (int64_t)JVM_WORD))};
}

struct jvm_rule jvm_preview_fixed_frame(uint8_t base, uint64_t bytes)
{
    struct jvm_value end = {1, base, {(int32_t)bytes}};
    return (struct jvm_rule){
        {2, base, {end.offsets[0] - JVM_WORD}}, end, {2, base, {end.offsets[0] - 2 * JVM_WORD}}};
}

static struct jvm_rule tail_call(const struct jvm_machine *machine)
{
    struct jvm_value sp = machine->registers[ARCH_SP];
    return (struct jvm_rule){jvm_machine_load(machine, sp), jvm_value_plus(sp, JVM_WORD),
                             machine->registers[ARCH_FP]};
}

/* Only a prologue takes stack for good. Elsewhere the preview has ended in some passing need. */
static struct jvm_rule method_body(const struct preview *preview, uint64_t start)
{
    const struct jvm_blob *blob = preview->blob;
    struct jvm_value sp = preview->now.registers[ARCH_SP];
    bool is_prologue =
        start < blob->frame_complete || start - blob->osr_entry < LONGEST_OSR_PROLOGUE;
    if (!is_prologue && sp.base == ARCH_SP && sp.terms == 1 && sp.offsets[0] < 0)
        return jvm_preview_fixed_frame(ARCH_SP, blob->frame_bytes);
    return frame_ending_at(&preview->now, jvm_value_plus(sp, (int64_t)blob->frame_bytes));
}

/* The interpreter returns by a jump to a register. An adapter leaves the caller's SP in one. */
static struct jvm_rule computed_jump(const struct preview *preview, const uint8_t *code)
{
    const struct jvm_machine *now = &preview->now;
    struct jvm_rule rule = tail_call(now);
    if (preview->blob->kind == JVM_BLOB_INTERPRETER)
        return (struct jvm_rule){jvm_machine_register(now, jump_register(code)),
                                 now->registers[ARCH_SP], rule.fp};
    if (strstr(preview->blob->name, "unwind_exception"))
        return (struct jvm_rule){now->registers[JVM_THROWER_REGISTER], now->registers[ARCH_SP],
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
    struct jvm_machine *now = &preview->now;
    uint64_t target = instruction->target;
    bool leaves = instruction->flow == FLOW_JUMP && (target < blob->code || target >= blob->end);
    if (instruction->flow == FLOW_RETURN || leaves) {
        /* The interpreter keeps its frame for that, unless it has gone back to its caller's SP. */
        bool keeps_frame = blob->kind == JVM_BLOB_INTERPRETER &&
                           now->registers[ARCH_SP].base != JVM_SENDER_REGISTER;
        *rule = keeps_frame ? (struct jvm_rule){0} : tail_call(now);
    } else if (instruction->flow == FLOW_COMPUTED_JUMP || instruction->flow == FLOW_TAIL_CALL) {
        *rule = computed_jump(preview, code);
    } else if (blob->kind == JVM_BLOB_INTERPRETER && links_frame(instruction)) {
        *rule =
            frame_ending_at(now, jvm_value_plus(now->registers[ARCH_SP], 2 * (int64_t)JVM_WORD));
        rule->sp = now->registers[JVM_SENDER_REGISTER];
    } else {
        bool jumps = instruction->flow == FLOW_JUMP || (instruction->flow == FLOW_BRANCH &&
                                                        takes_branch(preview, preview->pc, target));
        jvm_machine_apply(now, instruction);
        preview->pc = jumps ? target : preview->pc + instruction->size;
        return true;
    }
    return false;
}

static bool is_in_body(const struct preview *preview, const struct instruction *instruction)
{
    return instruction->flow == FLOW_COMPUTED_JUMP ||
           (instruction->flow == FLOW_CALL &&
            jvm_scopes_has_point(preview->blob, preview->points, preview->pc + instruction->size));
}

struct jvm_rule jvm_preview(const struct jvm *jvm, const struct jvm_blob *blob,
                            const GArray *points, uint64_t pc)
{
    struct preview preview = {jvm, blob, points, pc};
    jvm_machine_init(&preview.now);
    bool has_body = points && blob->frame_bytes;
    size_t most_steps = blob->kind == JVM_BLOB_STUB ? STEPS_IN_STUB : STEPS_ELSEWHERE;
    struct jvm_rule rule = {0};
    const uint8_t *code;
    for (size_t step = 0, quiet = 0; step < most_steps && (code = fetch(&preview)); step++) {
        struct instruction instruction = instruction_decode(code, preview.pc, false);
        struct jvm_value sp = preview.now.registers[ARCH_SP];
        if (instruction.flow == FLOW_STOP ||
            (has_body && (quiet == QUIET_STEPS || is_in_body(&preview, &instruction))))
            break;
        if (!pass(&preview, code, &instruction, &rule))
            return rule;
        bool is_quiet = jvm_value_equal(sp, preview.now.registers[ARCH_SP]) &&
                        instruction.flow != FLOW_CALL && preview.pc > blob->frame_complete;
        quiet = is_quiet ? quiet + 1 : 0;
    }
    return has_body ? method_body(&preview, pc) : rule;
}
