#include "unwind/unwinder.h"

#include "unwind/trail.h"

enum {
    CACHE_BITS = 15,
    TRAIL_BITS = 8,
    STACK_SPACING_BITS = 18, /* threads' stacks are mostly further apart */
    CACHE_LINE = 64,
    PREFETCH_BYTES = 2048,
    LARGEST_FRAME = 1 << 20,
    RED_ZONE_AND_SIGNAL_FRAME = 32768, /* at most, with the largest vector registers */
};

/* The part of a rule that a walk with SP and FP alone needs, in half a cache line. */
struct cached_rule {
    uint64_t address;
    uint64_t space_id;
    int32_t cfa_offset;
    int16_t return_slot, frame_slot;
    bool cfa_from_fp;
    bool quick; /* false: look at the whole rule */
    uint8_t kind;
};

struct unwinder {
    Remote *remote;
    struct cached_rule cache[1 << CACHE_BITS];
    struct trail trails[1 << TRAIL_BITS];
    struct trail_step steps[UNWIND_MAX_FRAMES]; /* of the walk at hand, one for each caller */
};

struct walk {
    Unwinder *unwinder;
    const struct unwind_space *space;
    const struct stack_copy *stack;
    uint64_t *frames;
    size_t capacity;
    struct unwind_result result;
    bool left_stack;
    bool sp_unknown; /* on arm64, a frame record can lie anywhere in its frame */
};

Unwinder *unwinder_new(void)
{
    Unwinder *unwinder = g_new0(Unwinder, 1);
    unwinder->remote = remote_new();
    return unwinder;
}

void unwinder_free(Unwinder *unwinder)
{
    remote_free(unwinder->remote);
    for (size_t i = 0; i < G_N_ELEMENTS(unwinder->trails); i++)
        g_free(unwinder->trails[i].steps);
    g_free(unwinder);
}

/* NULL if nothing is mapped there. */
static const struct rule *find_rule(struct walk *walk, uint64_t address, UnwindImage **image)
{
    static const struct rule no_rule = {.kind = RULE_NONE};
    struct unwind_place place;
    if (!walk->space->locate(walk->space->context, address, &place))
        return NULL;
    *image = place.image;
    return place.image ? unwind_image_rule(place.image, walk->unwinder->remote, place.file_offset)
                       : &no_rule;
}

static G_GNUC_NO_INLINE bool cache_fill(struct walk *walk, uint64_t address,
                                        struct cached_rule *entry)
{
    UnwindImage *image;
    const struct rule *rule = find_rule(walk, address, &image);
    if (!rule)
        return false;
    *entry = (struct cached_rule){
        .address = address,
        .space_id = walk->space->id,
        .cfa_offset = rule->cfa_offset,
        .return_slot = rule->slot[SAVED_RETURN_ADDRESS],
        .frame_slot = rule->slot[SAVED_FRAME_POINTER],
        .cfa_from_fp = rule->cfa_register == ARCH_FP,
        .quick = rule->kind == RULE_SIMPLE &&
                 (rule->cfa_register == ARCH_SP || rule->cfa_register == ARCH_FP),
        .kind = rule->kind,
    };
    return true;
}

static bool stop(struct walk *walk, enum unwind_end end)
{
    walk->result.end = end;
    return false;
}

static inline bool read_stack(struct walk *walk, uint64_t address, uint64_t *value)
{
    if (G_LIKELY(stack_copy_read(walk->stack, address, value)))
        return true;
    walk->result.missed = address;
    return stop(walk, address >= walk->stack->start ? UNWIND_OUT_OF_STACK : UNWIND_BAD_FRAME);
}

/*
 * A slot below SP belongs to a register that an epilogue has popped already, so the register
 * holds the caller's value.
 */
static inline bool restore(struct walk *walk, uint64_t cfa, int16_t slot, uint64_t sp,
                           uint64_t *value)
{
    uint64_t address = cfa + (uint64_t)(int64_t)slot;
    return slot == RULE_UNCHANGED || address < sp || read_stack(walk, address, value);
}

/* Only an innermost frame can have its return address in a register, and so no stack at all. */
static inline bool is_plausible(uint64_t cfa, uint64_t sp, int16_t return_slot, bool innermost)
{
    if (return_slot == RULE_UNCHANGED)
        return ARCH_HAS_LINK_REGISTER && innermost && cfa >= sp;
    return cfa + (uint64_t)(int64_t)return_slot >= sp && cfa > sp;
}

static inline bool push_frame(struct walk *walk, uint64_t frame)
{
    if (G_UNLIKELY(walk->result.depth == walk->capacity))
        return stop(walk, UNWIND_OUT_OF_ROOM);
    walk->frames[walk->result.depth++] = frame;
    return true;
}

/* A PC outside all mappings is worth showing; such a return address is only debris. */
static void stop_unmapped(struct walk *walk)
{
    if (walk->result.depth > 1)
        walk->result.depth--;
    stop(walk, UNWIND_UNMAPPED);
}

/*
 * Another CPU wrote the copy, and each load depends on the one before, so without this the walk
 * mostly waits for memory. Returns how much of the copy has been asked for.
 */
static inline size_t prefetch_stack(const struct stack_copy *stack, uint64_t sp, size_t done)
{
    size_t here = sp - stack->start;
    size_t end = MIN(here + PREFETCH_BYTES, stack->size);
    for (done = MAX(done, here); done < end; done += CACHE_LINE)
        __builtin_prefetch(stack->bytes + done);
    return done;
}

static struct trail *trail_of(const struct walk *walk)
{
    uint64_t key = (walk->stack->start >> STACK_SPACING_BITS) + (walk->space->id << 32);
    struct trail *trail =
        &walk->unwinder->trails[key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - TRAIL_BITS)];
    if (trail->space_id != walk->space->id)
        trail->count = 0;
    return trail;
}

/* Takes over the trail's steps from `position` on as far as they hold. Returns the last. */
static size_t follow(struct walk *walk, const struct trail *trail, size_t position)
{
    size_t depth = walk->result.depth;
    size_t count = MIN(trail_follow(trail, position, *walk->stack), walk->capacity - depth);
    const struct trail_step *steps = trail->steps + position;
    for (size_t i = 0; i < count; i++) {
        walk->frames[depth + i] = arch_code_address(steps[i].return_address);
        walk->unwinder->steps[depth + i] = steps[i + 1];
    }
    walk->result.depth += count;
    return position + count;
}

/* Walks with SP, FP and the return address alone. False if a frame needs other registers. */
static bool walk_quickly(struct walk *walk, const struct trail *trail,
                         const struct registers *registers)
{
    const uint64_t space_id = walk->space->id;
    struct trail_step here = {registers->value[ARCH_SP], registers->value[ARCH_FP],
                              registers->value[ARCH_RETURN_ADDRESS]};
    uint64_t frame = registers->value[ARCH_PC];
    size_t prefetched = 0;
    size_t position = 0;

    for (uint64_t address = frame; push_frame(walk, frame); address = frame - 1) {
        size_t index = (address ^ address >> CACHE_BITS ^ space_id) & ((1 << CACHE_BITS) - 1);
        struct cached_rule *rule = &walk->unwinder->cache[index];
        if (G_UNLIKELY(rule->address != address || rule->space_id != space_id) &&
            !cache_fill(walk, address, rule)) {
            stop_unmapped(walk);
            break;
        }
        if (G_UNLIKELY(!rule->quick)) {
            stop(walk, UNWIND_ROOT);
            return rule->kind == RULE_ROOT;
        }

        uint64_t sp = here.sp;
        prefetched = prefetch_stack(walk->stack, sp, prefetched);
        here.sp = (rule->cfa_from_fp ? here.fp : sp) + (uint64_t)(int64_t)rule->cfa_offset;
        here.return_slot = rule->return_slot;
        here.frame_slot = rule->frame_slot;
        if (G_UNLIKELY(!is_plausible(here.sp, sp, here.return_slot, walk->result.depth == 1)))
            return false;
        if (!restore(walk, here.sp, here.return_slot, sp, &here.return_address) ||
            !restore(walk, here.sp, here.frame_slot, sp, &here.fp))
            break;

        walk->unwinder->steps[walk->result.depth - 1] = here;
        if (trail_meets(trail, &position, &here)) {
            position = follow(walk, trail, position);
            here = trail->steps[position];
        }
        frame = arch_code_address(here.return_address);
        if (G_UNLIKELY(frame == 0))
            return false;
    }
    return true;
}

static bool step_simple(struct walk *walk, const struct rule *rule, bool innermost,
                        struct registers *registers)
{
    uint64_t sp = registers->value[ARCH_SP];
    uint64_t cfa = registers->value[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;
    if (walk->sp_unknown && rule->slot[SAVED_FRAME_POINTER] != RULE_UNCHANGED)
        cfa = registers->value[ARCH_FP] - (uint64_t)(int64_t)rule->slot[SAVED_FRAME_POINTER];
    walk->sp_unknown = false;
    if (!is_plausible(cfa, sp, rule->slot[SAVED_RETURN_ADDRESS], innermost))
        return stop(walk, UNWIND_BAD_FRAME);

    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++)
        if (!restore(walk, cfa, rule->slot[i], sp, &registers->value[arch_saved_registers[i]]))
            return false;
    registers->value[ARCH_SP] = cfa;
    return true;
}

static bool step_complex(struct walk *walk, const struct rule *rule, UnwindImage *image,
                         struct registers *registers)
{
    uint64_t sp = registers->value[ARCH_SP];
    if (!remote_apply_row(walk->unwinder->remote, unwind_image_tables(image), rule->row,
                          walk->stack, registers, &walk->result.missed))
        return stop(walk, walk->result.missed >= sp ? UNWIND_OUT_OF_STACK : UNWIND_BAD_FRAME);
    return registers->value[ARCH_SP] >= sp || stop(walk, UNWIND_BAD_FRAME);
}

static bool step_signal(struct walk *walk, struct registers *registers)
{
    /* Report the trampoline itself, not the byte before it. */
    if (walk->result.depth > 1) {
        UnwindImage *image;
        find_rule(walk, walk->frames[walk->result.depth - 1]++, &image);
    }
    uint64_t sp = registers->value[ARCH_SP];
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        if (!read_stack(walk, sp + arch_signal_slot(number), &registers->value[number]))
            return false;
    walk->left_stack = registers->value[ARCH_SP] - sp > RED_ZONE_AND_SIGNAL_FRAME;
    return true;
}

/* The register may hold anything, so it must point up the stack at a return address into code. */
static bool step_by_frame_pointer(struct walk *walk, UnwindImage *image,
                                  struct registers *registers)
{
    uint64_t fp = registers->value[ARCH_FP];
    uint64_t caller_fp;
    uint64_t return_address;
    if (fp == 0 && walk->result.by_frame_pointer && unwind_image_is_go(image))
        return stop(walk, UNWIND_ROOT);
    if (fp % 8 || fp - registers->value[ARCH_SP] > LARGEST_FRAME)
        return stop(walk, UNWIND_NO_RULE);
    if (!read_stack(walk, fp, &caller_fp) || !read_stack(walk, fp + 8, &return_address))
        return walk->result.by_frame_pointer ? false : stop(walk, UNWIND_NO_RULE);
    if (!find_rule(walk, arch_code_address(return_address) - 1, &image))
        return stop(walk, UNWIND_NO_RULE);

    registers->value[ARCH_SP] = fp + 16;
    registers->value[ARCH_FP] = caller_fp;
    registers->value[ARCH_RETURN_ADDRESS] = return_address;
    walk->result.by_frame_pointer = true;
    walk->sp_unknown = ARCH_HAS_LINK_REGISTER;
    return true;
}

static bool step(struct walk *walk, bool innermost, struct registers *registers, bool *interrupted)
{
    UnwindImage *image;
    const struct rule *rule = find_rule(walk, registers->value[ARCH_PC] - !innermost, &image);
    if (!rule) {
        stop_unmapped(walk);
        return false;
    }
    *interrupted = rule->kind == RULE_SIGNAL;
    switch (rule->kind) {
    case RULE_SIMPLE:
        return step_simple(walk, rule, innermost, registers);
    case RULE_CLONE: /* register 0 holds its result on both architectures */
        return registers->value[0] ? step_simple(walk, rule, innermost, registers)
                                   : stop(walk, UNWIND_ROOT);
    case RULE_COMPLEX:
        return step_complex(walk, rule, image, registers);
    case RULE_SIGNAL:
        return step_signal(walk, registers);
    case RULE_NONE:
        return step_by_frame_pointer(walk, image, registers);
    default:
        return stop(walk, UNWIND_ROOT);
    }
}

/*
 * A return address of zero may also come from a wrong rule, so the ABI's other mark of a root, a
 * zero frame pointer, must agree. Go's rules do not restore that register.
 */
static bool ends_at_root(struct walk *walk, uint64_t frame, const struct registers *registers)
{
    UnwindImage *image = NULL;
    find_rule(walk, frame - 1, &image);
    return walk->result.depth > 1 && (registers->value[ARCH_FP] == 0 || unwind_image_is_go(image));
}

static void walk_with_all_registers(struct walk *walk, struct registers registers)
{
    bool interrupted = true;
    uint64_t frame = registers.value[ARCH_PC];

    while (push_frame(walk, frame) && step(walk, interrupted, &registers, &interrupted)) {
        if (!interrupted)
            registers.value[ARCH_PC] = arch_code_address(registers.value[ARCH_RETURN_ADDRESS]);
        if (registers.value[ARCH_PC] == 0) {
            stop(walk, ends_at_root(walk, frame, &registers) ? UNWIND_ROOT : UNWIND_BAD_FRAME);
            return;
        }
        frame = registers.value[ARCH_PC] + interrupted;
    }
}

struct unwind_result unwinder_walk(Unwinder *unwinder, const struct unwind_space *space,
                                   const struct registers *registers,
                                   const struct stack_copy *stack, uint64_t *frames,
                                   size_t capacity)
{
    struct walk walk = {.unwinder = unwinder,
                        .space = space,
                        .stack = stack,
                        .capacity = MIN(capacity, UNWIND_MAX_FRAMES)};
    walk.frames = frames;
    struct trail *trail = trail_of(&walk);
    trail_prefetch(trail, *stack);
    bool is_done = walk_quickly(&walk, trail, registers);
    trail_keep(trail, space->id, unwinder->steps, MAX(walk.result.depth, 1) - 1);
    if (!is_done) {
        walk.result = (struct unwind_result){0};
        walk_with_all_registers(&walk, *registers);
        if (walk.left_stack && walk.result.end != UNWIND_ROOT)
            walk.result.end = UNWIND_OTHER_STACK;
    }
    return walk.result;
}
