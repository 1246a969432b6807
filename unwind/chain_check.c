/* A chain of frame pointers looks the same whether or not each function kept one. Its rule tells.
 */
#include "unwind/chain_check.h"

enum keeping {
    KEEPS,
    OMITS,
    UNTOLD,
};

static enum keeping keeping_of(const struct walk *walk, const struct site *site)
{
    if (site->keeps_frame_pointer || walk_derives_frame_pointer(walk, site))
        return KEEPS;
    return site->rule->kind == RULE_NONE ? UNTOLD : OMITS;
}

enum chain_state chain_check(const struct walk *walk, const uint64_t *chain, size_t depth)
{
    enum chain_state so_far = CHAIN_PLAUSIBLE;
    enum keeping last = UNTOLD;
    size_t index = 0;
    for (; index < depth; index++) {
        struct site site = walk_site(walk, chain[index], index > 0);
        if (!site.rule)
            break;
        if (walk_is_root(&site))
            return so_far;
        last = keeping_of(walk, &site);
        if (last == OMITS)
            so_far = index == 0 ? CHAIN_SKIPS_FIRST_CALLER : CHAIN_LOST_CALLERS;
    }
    /* Where the code cannot be read, only a chain that leads nowhere at all is sure to be broken.
     */
    return last != UNTOLD || index < 2 ? CHAIN_LOST_CALLERS : so_far;
}
