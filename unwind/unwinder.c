#include "unwind/unwinder.h"

enum {
    CACHE_BITS = 15,
    LINE_BYTES = 64,
    PAGE_BYTES = 64 * LINE_BYTES, /* a bit for each line fills a word */
    PAGE_HINT_BITS = 12,
    PAGES_AHEAD = 1,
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
    struct cached_rule cache[1 << CACHE_BITS];
    Remote *remote;
    uint64_t lines_read[1 << PAGE_HINT_BITS]; /* by page of any stack, hashed */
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

static inline uint64_t *lines_read(Unwinder *unwinder, uint64_t page)
{
    return &unwinder->lines_read[(page ^ page >> PAGE_HINT_BITS) & ((1 << PAGE_HINT_BITS) - 1)];
}

/*
 * Another CPU wrote the copy, and each load depends on the one before, so without this the walk
 * mostly waits for memory. Return addresses lie where earlier walks found them, and fetching the
 * lines between them too would only hold those up. `page` is the first that was not asked for yet,
 * and so is the result.
 */
static uint64_t prefetch_stack(const struct walk *walk, uint64_t sp, uint64_t page)
{
    const struct stack_copy stack = *walk->stack;
    for (page = MAX(page, sp / PAGE_BYTES); page <= sp / PAGE_BYTES + PAGES_AHEAD; page++) {
        for (uint64_t lines = *lines_read(walk->unwinder, page); lines; lines &= lines - 1) {
            uint64_t line = page * PAGE_BYTES + (uint64_t)__builtin_ctzll(lines) * LINE_BYTES;
            if (line - stack.start < stack.size)
                __builtin_prefetch(stack.bytes + (line - stack.start));
            __asm__ volatile(""); /* or GCC drops the loop, as having no effect */
        }
    }
    return page;
}

/* Walks with SP, FP and the return address alone. False if a frame needs other registers. */
static bool walk_quickly(struct walk *walk, const struct registers *registers)
{
    const uint64_t space_id = walk->space->id;
    uint64_t sp = registers->value[ARCH_SP];
    uint64_t fp = registers->value[ARCH_FP];
    uint64_t return_address = registers->value[ARCH_RETURN_ADDRESS];
    uint64_t frame = registers->value[ARCH_PC];
    uint64_t next_page = 0; /* to prefetch */

    for (uint64_t address = frame; push_frame(walk, frame); address = frame - 1) {
        if (G_UNLIKELY(sp / PAGE_BYTES + PAGES_AHEAD >= next_page))
            next_page = prefetch_stack(walk, sp, next_page);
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

        uint64_t cfa = (rule->cfa_from_fp ? fp : sp) + (uint64_t)(int64_t)rule->cfa_offset;
        if (G_UNLIKELY(!is_plausible(cfa, sp, rule->return_slot, walk->result.depth == 1)))
            return false;
        if (!restore(walk, cfa, rule->return_slot, sp, &return_address) ||
            !restore(walk, cfa, rule->frame_slot, sp, &fp))
            break;
        uint64_t slot = cfa + (uint64_t)(int64_t)rule->return_slot;
        *lines_read(walk->unwinder, slot / PAGE_BYTES) |= UINT64_C(1) << slot / LINE_BYTES % 64;
        sp = cfa;
        frame = arch_code_address(return_address);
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
    struct walk walk = {.unwinder = unwinder, .space = space, .stack = stack, .capacity = capacity};
    walk.frames = frames;
    if (!walk_quickly(&walk, registers)) {
        walk.result = (struct unwind_result){0};
        walk_with_all_registers(&walk, *registers);
        if (walk.left_stack && walk.result.end != UNWIND_ROOT)
            walk.result.end = UNWIND_OTHER_STACK;
    }
    return walk.result;
}
