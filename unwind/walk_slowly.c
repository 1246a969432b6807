/* The walk with all registers, which checks each step and has other ways where a rule fails. */
#include "unwind/walk.h"

enum {
    LARGEST_FRAME = 1 << 20,
    RED_ZONE_AND_SIGNAL_FRAME = 32768, /* at most, with the largest vector registers */
};

struct frame {
    struct registers registers;
    struct site site;
};

static uint64_t sp_of(const struct frame *frame)
{
    return frame->registers.value[ARCH_SP];
}

static uint64_t fp_of(const struct frame *frame)
{
    return frame->registers.value[ARCH_FP];
}

static bool place(struct walk *walk, struct frame *frame, uint64_t pc, bool is_return)
{
    frame->registers.value[ARCH_PC] = arch_code_address(pc);
    frame->site = walk_site(walk, arch_code_address(pc), is_return);
    return true;
}

static bool miss(struct walk *walk, const struct frame *frame)
{
    return walk_stop(walk,
                     walk->result.missed >= sp_of(frame) ? UNWIND_OUT_OF_STACK : UNWIND_BAD_FRAME);
}

static bool apply_simple(struct walk *walk, const struct frame *frame, struct frame *caller)
{
    const struct rule *rule = frame->site.rule;
    uint64_t *values = caller->registers.value;
    uint64_t cfa = values[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;
    if (walk->sp_unknown && rule->slot[SAVED_FRAME_POINTER] != RULE_UNCHANGED)
        cfa = fp_of(frame) - (uint64_t)(int64_t)rule->slot[SAVED_FRAME_POINTER];
    walk->sp_unknown = false;
    if (!walk_is_plausible(cfa, sp_of(frame), rule->slot[SAVED_RETURN_ADDRESS],
                           !frame->site.is_return))
        return walk_stop(walk, UNWIND_BAD_FRAME);

    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++)
        if (!walk_restore(walk, cfa, rule->slot[i], sp_of(frame), &values[arch_saved_registers[i]]))
            return false;
    values[ARCH_SP] = cfa;
    return place(walk, caller, values[ARCH_RETURN_ADDRESS], true);
}

static bool apply_complex(struct walk *walk, const struct frame *frame, struct frame *caller)
{
    if (!remote_apply_row(walk->remote, unwind_image_tables(frame->site.image),
                          frame->site.rule->row, walk->stack, &caller->registers,
                          &walk->result.missed))
        return miss(walk, frame);
    return sp_of(caller) >= sp_of(frame)
               ? place(walk, caller, caller->registers.value[ARCH_RETURN_ADDRESS], true)
               : walk_stop(walk, UNWIND_BAD_FRAME);
}

static bool apply_formula(struct walk *walk, const struct formula *formula, bool interrupts,
                          const struct frame *frame, struct frame *caller)
{
    caller->registers = frame->registers;
    if (!formula_apply(formula, walk->stack, &caller->registers, &walk->result.missed))
        return miss(walk, frame);
    walk->left_stack |= interrupts && sp_of(caller) - sp_of(frame) > RED_ZONE_AND_SIGNAL_FRAME;
    bool moves_up =
        sp_of(caller) > sp_of(frame) || (sp_of(caller) == sp_of(frame) && !frame->site.is_return);
    return moves_up || interrupts
               ? place(walk, caller, caller->registers.value[ARCH_PC], !interrupts)
               : walk_stop(walk, UNWIND_BAD_FRAME);
}

static bool step_signal(struct walk *walk, const struct frame *frame, struct frame *caller)
{
    /* Report the trampoline itself, not the byte before it. */
    if (walk->result.depth > 1)
        walk_site(walk, walk->frames[walk->result.depth - 1]++, false);
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        if (!walk_read(walk, sp_of(frame) + arch_signal_slot(number),
                       &caller->registers.value[number]))
            return false;
    walk->left_stack = sp_of(caller) - sp_of(frame) > RED_ZONE_AND_SIGNAL_FRAME;
    return place(walk, caller, caller->registers.value[ARCH_PC], false);
}

/* The register may hold anything, so it must point up the stack at a return address that fits. */
static bool step_by_frame_pointer(struct walk *walk, const struct frame *frame,
                                  struct frame *caller, enum unwind_end failure)
{
    uint64_t fp = fp_of(frame);
    size_t word = stack_copy_word_bytes(walk->stack);
    uint64_t return_address;
    caller->registers = frame->registers;
    if (fp == 0 && walk->result.by_frame_pointer && frame->site.rule->kind == RULE_NONE &&
        unwind_image_is_go(frame->site.image))
        return walk_stop(walk, UNWIND_ROOT);
    if (fp % word || fp + word - sp_of(frame) > LARGEST_FRAME)
        return walk_stop(walk, failure);
    if (!stack_copy_read_word(walk->stack, fp, &caller->registers.value[ARCH_FP]) ||
        !stack_copy_read_word(walk->stack, fp + word, &return_address))
        return walk_stop(walk, walk->result.by_frame_pointer && failure == UNWIND_NO_RULE
                                   ? UNWIND_OUT_OF_STACK
                                   : failure);

    place(walk, caller, return_address, true);
    caller->registers.value[ARCH_SP] = fp + 2 * word;
    walk->sp_unknown = ARCH_HAS_LINK_REGISTER;
    return walk_accept_record(walk, &frame->site, &caller->site) || walk_stop(walk, failure);
}

static const struct derived *derive(const struct frame *frame)
{
    static const struct derived nothing;
    const struct site *site = &frame->site;
    return site->image ? unwind_image_derive(site->image, site->file_offset, site->is_return)
                       : &nothing;
}

/* A coroutine's first function has a return address that no call has put there: code, 0 or -1. */
static bool is_planted(const struct frame *caller)
{
    return caller->site.rule ? caller->site.rule->follows_no_call
                             : caller->registers.value[ARCH_PC] + 1 <= 1;
}

static bool is_on_other_stack(const struct walk *walk, const struct frame *frame)
{
    return frame->site.keeps_frame_pointer && fp_of(frame) && fp_of(frame) < walk->stack->start;
}

/* Code that starts a thread or a coroutine clears the frame pointer, or traps if its call returns.
 */
static bool is_starter(const struct frame *frame)
{
    const struct site *site = &frame->site;
    uint64_t address;
    uint8_t around[16 + 4];
    if (!site->is_return || !derive(frame)->never_returns ||
        !unwind_image_address(site->image, site->file_offset, &address))
        return false;
    Code *code = unwind_image_code(site->image);
    code_read(code, address, address + 1 - 16, around, sizeof(around));
    return (fp_of(frame) == 0 && arch_clears_frame_pointer(around)) ||
           (!derive(frame)->formula && arch_is_trap(around + 16));
}

static bool step_in_generated(struct walk *walk, const struct frame *frame, struct frame *caller)
{
    struct frame ruled = *frame;
    ruled.site.rule = walk_generated_rule(walk, &frame->site);
    if (ruled.site.rule && apply_simple(walk, &ruled, caller) &&
        walk_accept_generated(walk, &frame->site, &caller->site))
        return true;
    const struct formula *formula = walk_generated_formula(walk, &frame->site);
    return formula && apply_formula(walk, formula, false, frame, caller) &&
           walk_accept_generated(walk, &frame->site, &caller->site);
}

static bool step_without_rule(struct walk *walk, struct frame *frame, struct frame *caller)
{
    const struct derived *derived = derive(frame);
    bool is_sure = derived->formula && !derived->is_guess;
    bool is_applied =
        derived->formula && apply_formula(walk, derived->formula, false, frame, caller);
    if (is_applied && walk_call_leads(&caller->site, &frame->site) != LEAD_NO)
        return true;
    frame->site.keeps_frame_pointer =
        is_sure &&
        formula_keeps_frame_pointer(derived->formula, stack_copy_word_bytes(walk->stack));
    if (is_on_other_stack(walk, frame))
        return walk_stop(walk, UNWIND_OTHER_STACK);
    if (is_sure && !is_applied && walk->result.end == UNWIND_OUT_OF_STACK)
        return false;
    if (is_starter(frame))
        return walk_stop(walk, UNWIND_ROOT);

    bool is_first = is_sure && is_applied && is_planted(caller) &&
                    (caller->site.rule || (fp_of(caller) | caller->registers.value[ARCH_PC]) == 0);
    return step_by_frame_pointer(walk, frame, caller, is_first ? UNWIND_ROOT : UNWIND_NO_RULE);
}

/* Code may also push a return address and jump. It then returns into the middle of a function with
 * a caller. */
static bool has_caller_in_turn(struct walk *walk, struct frame *planted)
{
    struct frame next = {planted->registers};
    place(walk, planted, planted->registers.value[ARCH_PC], false);
    return planted->site.rule && planted->site.rule->kind == RULE_SIMPLE &&
           apply_simple(walk, planted, &next) && next.site.image &&
           !next.site.rule->follows_no_call &&
           unwind_image_distance_from_start(planted->site.image, planted->site.file_offset) > 0;
}

/* The rule has led to `caller`, which cannot be one, or with `is_applied` false to nothing. */
static bool step_despite_rule(struct walk *walk, const struct frame *frame, struct frame *caller,
                              bool is_applied)
{
    enum unwind_end failure = is_applied && !caller->site.rule && caller->registers.value[ARCH_PC]
                                  ? UNWIND_UNMAPPED
                                  : UNWIND_BAD_FRAME;
    /* A zero frame pointer is the ABI's other mark of a root. Old Go's rules do not restore it. */
    if (is_applied && caller->registers.value[ARCH_PC] == 0 && walk->result.depth > 1 &&
        (fp_of(caller) == 0 || unwind_image_is_go(frame->site.image)))
        return walk_stop(walk, UNWIND_ROOT);

    const struct frame by_rule = *caller;
    const struct derived *derived = derive(frame);
    if (derived->formula && apply_formula(walk, derived->formula, false, frame, caller)) {
        if (is_applied && sp_of(caller) == sp_of(&by_rule))
            return is_planted(caller)
                       ? has_caller_in_turn(walk, caller) || walk_stop(walk, UNWIND_ROOT)
                       : walk_stop(walk, failure);
        if (walk_call_leads(&caller->site, &frame->site) != LEAD_NO)
            return true;
    }
    if (is_starter(frame))
        return walk_stop(walk, UNWIND_ROOT);
    return step_by_frame_pointer(walk, frame, caller, failure);
}

static bool step_by_rule(struct walk *walk, const struct frame *frame, struct frame *caller)
{
    const struct rule *rule = frame->site.rule;
    bool is_applied = rule->kind == RULE_COMPLEX ? apply_complex(walk, frame, caller)
                      : rule->kind == RULE_FORMULA
                          ? apply_formula(walk, rule->row, rule->interrupts, frame, caller)
                          : apply_simple(walk, frame, caller);
    if (is_applied && caller->site.rule && !caller->site.rule->follows_no_call)
        return true;
    if (!is_applied && (walk->result.end == UNWIND_OUT_OF_STACK || walk->left_stack))
        return false;
    return is_on_other_stack(walk, frame) ? walk_stop(walk, UNWIND_OTHER_STACK)
                                          : step_despite_rule(walk, frame, caller, is_applied);
}

static bool step_by_kind(struct walk *walk, struct frame *frame, struct frame *caller)
{
    switch (frame->site.rule->kind) {
    case RULE_ROOT:
        return walk_stop(walk, UNWIND_ROOT);
    case RULE_CUT_OFF:
        return walk_stop(walk, UNWIND_OTHER_STACK);
    case RULE_SWITCH:
        return step_by_frame_pointer(walk, frame, caller, UNWIND_OTHER_STACK);
    case RULE_SIGNAL:
        return step_signal(walk, frame, caller);
    case RULE_NONE:
        return (!frame->site.image && step_in_generated(walk, frame, caller)) ||
               step_without_rule(walk, frame, caller);
    case RULE_CLONE: /* register 0 holds its result on both architectures */
        return frame->registers.value[0] ? step_by_rule(walk, frame, caller)
                                         : walk_stop(walk, UNWIND_ROOT);
    default:
        return step_by_rule(walk, frame, caller);
    }
}

static bool step(struct walk *walk, struct frame *frame, struct frame *caller)
{
    const struct unwind_space *space = walk->space;
    if (!frame->site.rule)
        return walk_stop(walk, UNWIND_UNMAPPED);
    switch (space->step ? space->step(space->context, walk->stack, frame->site.is_return,
                                      &caller->registers)
                        : UNWIND_STEP_NOT_MINE) {
    case UNWIND_STEP_TAKEN:
        walk->sp_unknown = false;
        place(walk, caller, caller->registers.value[ARCH_PC], true);
        return caller->site.rule || walk_stop(walk, UNWIND_UNMAPPED);
    case UNWIND_STEP_OUT_OF_STACK:
        return walk_stop(walk, UNWIND_OUT_OF_STACK);
    case UNWIND_STEP_LOST:
        return walk_stop(walk, UNWIND_NO_RULE);
    default:
        caller->registers = frame->registers;
        return step_by_kind(walk, frame, caller);
    }
}

void walk_with_all_registers(struct walk *walk)
{
    struct frame frame = {*walk->first_registers};
    place(walk, &frame, frame.registers.value[ARCH_PC], false);
    while (walk_push(walk, frame.site.address + (walk->result.depth > 0))) {
        walk_note_frame(walk, walk->result.depth - 1,
                        (struct unwind_frame){frame.registers.value[ARCH_PC], sp_of(&frame),
                                              fp_of(&frame), frame.site.is_return});
        struct frame caller = {frame.registers};
        if (!step(walk, &frame, &caller))
            break;
        frame = caller;
    }

    enum unwind_end *end = &walk->result.end;
    if (walk->left_stack && *end != UNWIND_ROOT && *end != UNWIND_OUT_OF_ROOM)
        *end = UNWIND_SIGNAL_STACK;
    if (*end == UNWIND_OUT_OF_STACK || *end == UNWIND_OTHER_STACK || *end == UNWIND_SIGNAL_STACK)
        walk_along_chain(walk, frame.site, fp_of(&frame));
}
