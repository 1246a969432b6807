/*
 * The kernel follows frame pointers at the moment of the sample, also beyond its copy. That chain
 * is used from where it meets our walk, and for as long as each frame is known to belong in it.
 */
#include "unwind/walk.h"

enum {
    LARGEST_FRAME_SEARCHED = 4096
};

/* `record` is taken to stand at `place`. Returns the place of the one at `fp`, or 0. */
static size_t follow_records(const struct stack_copy *stack, uint64_t record, size_t place,
                             uint64_t fp)
{
    for (; place < stack->chain_depth; place++) {
        uint64_t return_address;
        if (record == fp)
            return place;
        if (!stack_copy_read_word(stack, record + stack_copy_word_bytes(stack), &return_address) ||
            arch_code_address(return_address) != stack->chain[place] ||
            !stack_copy_read_word(stack, record, &record))
            break;
    }
    return 0;
}

/* Where the return address of the frame record at `fp` stands in the chain. 0 if it is not there.
 */
static size_t place_in_chain(const struct walk *walk, uint64_t fp)
{
    uint64_t first = walk->first_registers->value[ARCH_FP];
    uint64_t sp = walk->first_registers->value[ARCH_SP];
    size_t word = stack_copy_word_bytes(walk->stack);
    size_t place = follow_records(walk->stack, first, 1, fp);
    /* Around a block copy, Go keeps a record just below the SP, where our copy does not reach. */
    bool is_below = first < sp && sp - first <= 2 * word;
    for (uint64_t second = sp; !place && is_below && second < sp + LARGEST_FRAME_SEARCHED;
         second += word)
        place = second == fp ? 0 : follow_records(walk->stack, second, 2, fp);
    return place;
}

bool walk_is_root(const struct site *site)
{
    return site->rule->kind == RULE_ROOT ||
           (site->image && site->is_return &&
            unwind_image_starts_thread(site->image, site->file_offset));
}

bool walk_derives_frame_pointer(const struct walk *walk, const struct site *site)
{
    const struct formula *formula =
        site->image && site->rule->kind == RULE_NONE
            ? unwind_image_derive(site->image, site->file_offset, site->is_return)->formula
            : NULL;
    return formula && formula_keeps_frame_pointer(formula, stack_copy_word_bytes(walk->stack));
}

void walk_along_chain(struct walk *walk, struct site site, uint64_t fp)
{
    const struct stack_copy *stack = walk->stack;
    size_t place = site.rule ? place_in_chain(walk, fp) : 0;
    for (; place > 0 && place < stack->chain_depth && site.rule->kind != RULE_CUT_OFF; place++) {
        struct site caller = walk_site(walk, stack->chain[place], true);
        site.keeps_frame_pointer |= walk_derives_frame_pointer(walk, &site);
        if (!walk_accept_record(walk, &site, &caller) || !walk_push(walk, stack->chain[place]))
            return;
        site = caller;
        if (walk_is_root(&site)) {
            walk_stop(walk, UNWIND_ROOT);
            return;
        }
    }
}
