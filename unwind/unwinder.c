#include "unwind/unwinder.h"

#include "unwind/chain_check.h"
#include "unwind/trail.h"
#include "unwind/walk.h"

enum {
    CACHE_BITS = 15,
    TRAIL_BITS = 8,
    STACK_SPACING_BITS = 18, /* threads' stacks are mostly further apart */
    LARGEST_STACK = 1 << 30,
    CACHE_LINE = 64,
    PREFETCH_BYTES = 2048,
};

/* The part of a rule that a walk with SP and FP alone needs, in half a cache line. */
struct cached_rule {
    uint64_t address;
    uint64_t space_id;
    int32_t cfa_offset;
    int16_t return_slot, frame_slot;
    bool cfa_from_fp;
    bool quick; /* false: look at the whole rule */
    bool is_root;
};

struct unwinder {
    Remote *remote;
    Stubs *stubs;
    struct cached_rule cache[1 << CACHE_BITS];
    struct trail trails[1 << TRAIL_BITS];
    struct trail_step steps[UNWIND_MAX_FRAMES]; /* of the walk at hand, one for each caller */
};

Unwinder *unwinder_new(void)
{
    Unwinder *unwinder = g_new0(Unwinder, 1);
    unwinder->remote = remote_new();
    unwinder->stubs = stubs_new();
    return unwinder;
}

void unwinder_free(Unwinder *unwinder)
{
    remote_free(unwinder->remote);
    stubs_free(unwinder->stubs);
    for (size_t i = 0; i < G_N_ELEMENTS(unwinder->trails); i++)
        g_free(unwinder->trails[i].steps);
    g_free(unwinder);
}

struct site walk_site(const struct walk *walk, uint64_t pc, bool is_return)
{
    static const struct rule no_rule = {RULE_NONE};
    struct site site = {.address = pc - is_return, .is_return = is_return};
    struct unwind_place place;
    if (!walk->space->locate(walk->space->context, site.address, &place))
        return site;
    site.image = place.image && unwind_image_code(place.image) ? place.image : NULL;
    site.file_offset = place.file_offset;
    site.rule = site.image
                    ? unwind_image_rule(site.image, walk->remote, place.file_offset, is_return)
                    : &no_rule;
    site.keeps_frame_pointer = site.rule->keeps_frame_pointer;
    return site;
}

static G_GNUC_NO_INLINE bool cache_fill(struct walk *walk, uint64_t address,
                                        struct cached_rule *entry)
{
    bool is_return = walk->result.depth > 1;
    const struct rule *rule = walk_site(walk, address + is_return, is_return).rule;
    if (!rule)
        return false;
    *entry = (struct cached_rule){
        .address = address,
        .space_id = walk->space->id,
        .cfa_offset = rule->cfa_offset,
        .return_slot = rule->slot[SAVED_RETURN_ADDRESS],
        .frame_slot = rule->slot[SAVED_FRAME_POINTER],
        .cfa_from_fp = rule->cfa_register == ARCH_FP,
        .quick = rule->kind == RULE_SIMPLE && !rule->follows_no_call &&
                 (rule->cfa_register == ARCH_SP || rule->cfa_register == ARCH_FP),
        .is_root = rule->kind == RULE_ROOT && !rule->follows_no_call,
    };
    return true;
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

    for (uint64_t address = frame; walk_push(walk, frame); address = frame - 1) {
        size_t index = (address ^ address >> CACHE_BITS ^ space_id) & ((1 << CACHE_BITS) - 1);
        struct cached_rule *rule = &walk->unwinder->cache[index];
        if (G_UNLIKELY(rule->address != address || rule->space_id != space_id) &&
            !cache_fill(walk, address, rule))
            return false;
        if (G_UNLIKELY(!rule->quick)) {
            walk_stop(walk, UNWIND_ROOT);
            return rule->is_root;
        }

        uint64_t sp = here.sp;
        prefetched = prefetch_stack(walk->stack, sp, prefetched);
        here.sp = (rule->cfa_from_fp ? here.fp : sp) + (uint64_t)(int64_t)rule->cfa_offset;
        here.return_slot = rule->return_slot;
        here.frame_slot = rule->frame_slot;
        if (G_UNLIKELY(!walk_is_plausible(here.sp, sp, here.return_slot, walk->result.depth == 1)))
            return false;
        walk->last_fp = here.fp;
        if (!walk_restore(walk, here.sp, here.return_slot, sp, &here.return_address) ||
            !walk_restore(walk, here.sp, here.frame_slot, sp, &here.fp))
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

static void note_quick_frames(struct walk *walk)
{
    const uint64_t *first = walk->first_registers->value;
    for (size_t i = 0; i < walk->result.depth; i++) {
        const struct trail_step *step = &walk->unwinder->steps[i - (i > 0)];
        walk_note_frame(walk, i,
                        i ? (struct unwind_frame){walk->frames[i], step->sp, step->fp, true}
                          : (struct unwind_frame){first[ARCH_PC], first[ARCH_SP], first[ARCH_FP]});
    }
}

struct unwind_result unwinder_walk(Unwinder *unwinder, const struct unwind_space *space,
                                   const struct registers *registers,
                                   const struct stack_copy *stack, uint64_t *frames,
                                   size_t capacity)
{
    struct walk walk = {.unwinder = unwinder,
                        .remote = unwinder->remote,
                        .stubs = unwinder->stubs,
                        .space = space,
                        .stack = stack,
                        .first_registers = registers,
                        .capacity = MIN(capacity, UNWIND_MAX_FRAMES)};
    walk.frames = frames;
    struct trail *trail = trail_of(&walk);
    trail_prefetch(trail, *stack);
    bool is_done = !stack->is_narrow && !space->step && walk_quickly(&walk, trail, registers);
    if (is_done && space->frames)
        note_quick_frames(&walk);
    trail_keep(trail, space->id, unwinder->steps, MAX(walk.result.depth, 1) - 1);
    if (!is_done) {
        walk.result = (struct unwind_result){0};
        walk_doubting_generated(&walk);
    } else if (walk.result.end == UNWIND_OUT_OF_STACK) {
        size_t last = walk.result.depth - 1;
        walk_along_chain(&walk, walk_site(&walk, frames[last], last > 0), walk.last_fp);
    }
    size_t depth = walk.result.depth;
    if (walk.noted < depth)
        walk_note_frame(&walk, depth - 1,
                        (struct unwind_frame){frames[depth - 1], .is_return = true});
    if (walk.result.end == UNWIND_OUT_OF_STACK && walk.result.missed > stack->start + LARGEST_STACK)
        walk.result.end = UNWIND_OTHER_STACK;
    return walk.result;
}

enum chain_state unwinder_check_chain(Unwinder *unwinder, const struct unwind_space *space,
                                      const uint64_t *frames, size_t depth)
{
    struct walk walk = {unwinder, unwinder->remote, unwinder->stubs, space,
                        &(struct stack_copy){0}};
    return chain_check(&walk, frames, depth);
}
