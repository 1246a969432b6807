#include "unwind/loose_rule.h"

#include <glib.h>

#include "unwind/instruction.h"
#include "unwind/rows.h"

enum {
    CODE_ADDRESS = 1 << 16 /* any will do, since the tables hold only distances */
};

static bool sets_frame_pointer_before(const struct loose_tables *loose, uint64_t offset)
{
    for (size_t at = 0; at < MIN(offset, LOOSE_PROLOGUE_BYTES - INSTRUCTION_MOST_BYTES);) {
        struct instruction instruction =
            instruction_decode(loose->prologue + at, CODE_ADDRESS + at, false);
        const struct effect *effect = instruction.effects;
        if (instruction.effect_count > 0 && effect->kind == EFFECT_SET && effect->reg == ARCH_FP &&
            effect->base == ARCH_SP && effect->offset == 0)
            return true;
        at += instruction.size;
    }
    return false;
}

struct rule loose_rule_learn(Remote *remote, const struct loose_tables *loose, uint64_t offset)
{
    struct eh_region frames = {CODE_ADDRESS + (loose->code_size + 7) / 8 * 8, loose->bytes,
                               loose->size - loose->header_size};
    struct eh_region header = {frames.address + frames.size, frames.bytes + frames.size,
                               loose->header_size};
    struct eh_tables tables;
    if (sets_frame_pointer_before(loose, offset) ||
        !eh_tables_set_header(&tables, header, &(uint64_t){0}))
        return (struct rule){RULE_NONE};
    tables.frames = frames;

    Rows *rows = rows_new(&tables);
    const struct rule *listed = rows_rule(rows, remote, CODE_ADDRESS + offset, &(uint64_t){0});
    /* A root is not believed, since nothing could show that it is wrong. */
    struct rule rule = listed && listed->kind == RULE_SIMPLE ? *listed : (struct rule){RULE_NONE};
    rows_free(rows);
    return rule;
}
