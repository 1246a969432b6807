/* What the files of the unwinder share: one walk up a stack. */
#pragma once

#include "unwind/space.h"
#include "unwind/stubs.h"

struct walk {
    struct unwinder *unwinder;
    Remote *remote;
    Stubs *stubs;
    const struct unwind_space *space;
    const struct stack_copy *stack;
    const struct registers *first_registers;
    uint64_t *frames;
    size_t capacity;
    struct unwind_result result;
    size_t noted;     /* how many frames the space has been told of */
    uint64_t last_fp; /* of the last frame of a quick walk */
    bool left_stack;  /* through a signal's frame */
    bool sp_unknown;  /* on arm64, a frame record can lie anywhere in its frame */
    bool took_generated_rule, shuns_generated_rules;
};

/* An instruction in which a frame stands. */
struct site {
    const struct rule *rule; /* NULL if nothing is mapped there */
    UnwindImage *image;      /* NULL for code that cannot be read */
    uint64_t address, file_offset;
    bool is_return; /* it is the last byte of a call */
    bool keeps_frame_pointer;
};

/* `pc` is a return address, or else the instruction itself. */
struct site walk_site(const struct walk *walk, uint64_t pc, bool is_return);

static inline bool walk_stop(struct walk *walk, enum unwind_end end)
{
    walk->result.end = end;
    return false;
}

static inline bool walk_read(struct walk *walk, uint64_t address, uint64_t *value)
{
    if (G_LIKELY(stack_copy_read(walk->stack, address, value)))
        return true;
    walk->result.missed = address;
    return walk_stop(walk, address >= walk->stack->start ? UNWIND_OUT_OF_STACK : UNWIND_BAD_FRAME);
}

/*
 * A slot below SP belongs to a register that an epilogue has popped already, so the register
 * holds the caller's value. Only Go on arm64 keeps a live one there, the frame pointer's.
 */
static inline bool walk_restore(struct walk *walk, uint64_t cfa, int16_t slot, uint64_t sp,
                                uint64_t *value)
{
    uint64_t address = cfa + (uint64_t)(int64_t)slot;
    uint64_t lowest = sp - (ARCH_HAS_LINK_REGISTER && sp > walk->stack->start ? 8 : 0);
    return slot == RULE_UNCHANGED || address < lowest || walk_read(walk, address, value);
}

/* Only an innermost frame can have its return address in a register, and so no stack at all. */
static inline bool walk_is_plausible(uint64_t cfa, uint64_t sp, int16_t return_slot, bool innermost)
{
    if (return_slot == RULE_UNCHANGED)
        return ARCH_HAS_LINK_REGISTER && innermost && cfa >= sp;
    return cfa + (uint64_t)(int64_t)return_slot >= sp && cfa > sp;
}

static inline bool walk_push(struct walk *walk, uint64_t frame)
{
    if (G_UNLIKELY(walk->result.depth == walk->capacity))
        return walk_stop(walk, UNWIND_OUT_OF_ROOM);
    walk->frames[walk->result.depth++] = frame;
    return true;
}

/* Those before it that have no note yet were pushed without their registers. */
static inline void walk_note_frame(struct walk *walk, size_t index, struct unwind_frame frame)
{
    if (!walk->space->frames)
        return;
    for (; walk->noted < index; walk->noted++)
        walk->space->frames[walk->noted] =
            (struct unwind_frame){walk->frames[walk->noted], .is_return = true};
    walk->space->frames[walk->noted++] = frame;
}

/* The whole walk, for a stack with a frame that the quick one cannot pass. */
void walk_with_all_registers(struct walk *walk);

/* The same, and once more without the rules of generated code if those have led to no root. */
void walk_doubting_generated(struct walk *walk);

/* For generated code: what its runtime says, and what its bytes say. Each may be NULL. */
const struct rule *walk_generated_rule(const struct walk *walk, const struct site *site);
const struct formula *walk_generated_formula(const struct walk *walk, const struct site *site);

/* Whether one of those two has led from `callee` to what can be its caller. */
bool walk_accept_generated(struct walk *walk, const struct site *callee, const struct site *caller);

enum lead {
    LEAD_NO,
    LEAD_MAYBE,
    LEAD_YES,
};

/* Whether the call at `caller` can have led to `callee`. */
enum lead walk_call_leads(const struct site *caller, const struct site *callee);

/*
 * Whether a frame pointer has led from `callee` to its caller. If it has skipped one frame, and
 * the code tells which, that frame is pushed.
 */
bool walk_accept_record(struct walk *walk, const struct site *callee, const struct site *caller);

/* Whether a thread starts there. */
bool walk_is_root(const struct site *site);

/* For a site without a rule: whether its instructions show that it keeps the frame pointer. */
bool walk_derives_frame_pointer(const struct walk *walk, const struct site *site);

/* Goes on beyond the copy by the kernel's chain. `fp` is that of the last frame, which is at
 * `site`. */
void walk_along_chain(struct walk *walk, struct site site, uint64_t fp);
