#include "profiler/record/runtimes/jvm/jvm_frames.h"

enum {
    LARGEST_FRAME = 1 << 20,
    LINK_BYTES = 2 * JVM_WORD,
};

struct step {
    const struct jvm *jvm;
    JvmSites *sites;
    const struct stack_copy *stack;
    struct jvm_site *site;
    struct registers *registers;
    bool is_out_of_stack;
};

static bool evaluate(struct step *step, struct jvm_value value, uint64_t *result)
{
    const uint64_t *values = step->registers->value;
    if (!value.terms || value.base >= JVM_REGISTERS)
        return false;
    *result = values[value.base];
    for (size_t i = 0; i < value.terms; i++) {
        if (i > 0 && !stack_copy_read(step->stack, *result, result)) {
            step->is_out_of_stack |= *result - values[ARCH_SP] < LARGEST_FRAME;
            return false;
        }
        *result += (uint64_t)(int64_t)value.offsets[i];
    }
    return true;
}

static bool follows_native_call(const struct step *step, uint64_t pc)
{
    uint8_t code[JVM_WORD];
    return !jvm_sites_cover(step->sites, pc) &&
           memory_read(step->jvm->memory, pc - sizeof(code), code, sizeof(code)) &&
           arch_call_before(code + sizeof(code), &(int64_t){0}) != CALL_NONE;
}

/* Only stubs are called by native code. `caller` is NULL for that. */
static bool can_return_to(const struct step *step, const struct jvm_site *caller, uint64_t pc)
{
    if (!caller)
        return step->site->pc == step->jvm->call_stub_return ||
               (step->site->blob->kind == JVM_BLOB_STUB && follows_native_call(step, pc));
    return caller->follows_call || caller->is_point || caller->is_deopt_handler ||
           caller->is_return_barrier || caller->codelet.kind == JVM_CODELET_CALLING;
}

static bool take(struct step *step, struct jvm_rule rule, bool must_be_called)
{
    uint64_t *values = step->registers->value;
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
    if (!evaluate(step, rule.pc, &pc) || !evaluate(step, rule.fp, &fp))
        return false;
    const struct jvm_site *caller = jvm_sites_find(step->sites, pc, true);
    const struct jvm_blob *blob = step->site->blob;
    if (!can_return_to(step, caller, pc) ||
        (must_be_called && !(caller && caller->callee >= blob->code && caller->callee < blob->end)))
        return false;

    if (!evaluate(step, rule.sp, &sp) || sp - values[ARCH_SP] > LARGEST_FRAME) {
        /* These callers are found by their FP, and let an adapter move SP as it likes. */
        if (step->site->is_return || !caller ||
            (caller->blob->kind != JVM_BLOB_INTERPRETER && pc != step->jvm->call_stub_return))
            return false;
        sp = values[ARCH_SP];
    }
    if (step->site->is_return && sp == values[ARCH_SP])
        return false;
    values[ARCH_PC] = pc;
    values[ARCH_SP] = sp;
    values[ARCH_FP] = fp;
    return true;
}

bool jvm_frames_owns_fp(const struct jvm_site *site, const struct stack_copy *stack, uint64_t sp,
                        uint64_t fp)
{
    uint64_t last_sp = 0;
    if (fp % JVM_WORD || fp - sp > LARGEST_FRAME)
        return false;
    if (fp - JVM_LAST_SP_SLOT < sp)
        return !site->is_return && site->codelet.kind == JVM_CODELET_ENTRY;
    stack_copy_read(stack, fp - JVM_LAST_SP_SLOT, &last_sp);
    return !last_sp || site->codelet.kind == JVM_CODELET_CALLING;
}

static bool leave_interpreter(struct step *step)
{
    const struct jvm_rule *frameless = jvm_sites_rule(step->sites, step->site);
    if (frameless->pc.terms)
        return take(step, *frameless, false);
    const uint64_t *values = step->registers->value;
    struct jvm_rule rule = jvm_preview_fixed_frame(ARCH_FP, LINK_BYTES);
    rule.sp = values[ARCH_SP] == values[ARCH_FP]
                  ? jvm_value_of_register(JVM_SENDER_REGISTER)
                  : (struct jvm_value){2, ARCH_FP, {-JVM_SENDER_SP_SLOT}};
    return jvm_frames_owns_fp(step->site, step->stack, values[ARCH_SP], values[ARCH_FP]) &&
           take(step, rule, false);
}

static bool leave(struct step *step)
{
    struct jvm_site *site = step->site;
    const struct jvm_blob *blob = site->blob;
    if (blob->kind == JVM_BLOB_INTERPRETER)
        return leave_interpreter(step);
    if (site->pc == step->jvm->call_stub_return)
        return take(step, jvm_preview_fixed_frame(ARCH_FP, LINK_BYTES), false);

    /* Where the runtime can itself walk the stack, a frame has its declared size. */
    bool is_walkable = site->is_point || site->is_deopt_handler ||
                       (site->is_return && !(site->points && site->points->len));
    if (is_walkable && blob->frame_bytes &&
        take(step, jvm_preview_fixed_frame(ARCH_SP, blob->frame_bytes), false))
        return true;
    if (step->is_out_of_stack)
        return false;
    const struct jvm_rule *rule = jvm_sites_rule(step->sites, site);
    if (take(step, *rule, false))
        return true;
    /* Most stubs keep a frame pointer. If this one does, its caller has called this very blob. */
    return blob->kind == JVM_BLOB_STUB &&
           take(step, jvm_preview_fixed_frame(ARCH_FP, LINK_BYTES), true);
}

enum unwind_step jvm_frames_step(const struct jvm *jvm, JvmSites *sites,
                                 const struct stack_copy *stack, bool is_return,
                                 struct registers *registers)
{
    uint64_t pc = registers->value[ARCH_PC];
    if (!jvm_sites_cover(sites, pc))
        return UNWIND_STEP_NOT_MINE;
    struct step step = {jvm, sites, stack, jvm_sites_find(sites, pc, is_return), registers};
    if (step.site && !step.site->is_return_barrier && leave(&step))
        return UNWIND_STEP_TAKEN;
    return step.is_out_of_stack ? UNWIND_STEP_OUT_OF_STACK : UNWIND_STEP_LOST;
}
