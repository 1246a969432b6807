#include "profiler/analysis/load/derive/wait_estimates.h"

#include "base/pair_map.h"

enum {
    NEIGHBOURS = 61, /* a prime, so that taking turns does not fall into step with the program */
    /* Waits too brief to be seen borrow from longer ones, but never from idling. */
    LONGEST_BRIEF_CLASS = 20, /* about a millisecond */
    PREEMPTED = 128,
};

/* The seen waits of one thread and length, in order. */
struct stratum {
    GArray *stints;
    guint passed, turn;
};

struct strata {
    struct pair_map index; /* + 1, by thread and class */
    GArray *all;
};

static uint32_t class_of(const struct stint *stint)
{
    return stint->state == ETL_THREAD_WAITING ? g_bit_storage(stint->entered - stint->left)
                                              : PREEMPTED;
}

static struct stratum *stratum_of(const struct strata *strata, uint32_t thread, uint32_t class)
{
    uint32_t number = pair_map_get(&strata->index, thread, class);
    return number ? &g_array_index(strata->all, struct stratum, number - 1) : NULL;
}

static struct stratum *nearest_stratum(const struct strata *strata, const struct stint *stint)
{
    uint32_t class = class_of(stint);
    struct stratum *found = stratum_of(strata, stint->thread, class);
    for (uint32_t longer = class + 1; !found && longer <= MAX(class + 1, LONGEST_BRIEF_CLASS);
         longer++)
        found = stratum_of(strata, stint->thread, longer);
    return found ? found : stratum_of(strata, stint->thread, class - 1);
}

static void borrow(const Profile *profile, struct stint *stint, guint index,
                   struct stratum *stratum)
{
    guint count = stratum->stints->len;
    while (stratum->passed < count &&
           g_array_index(stratum->stints, guint, stratum->passed) < index)
        stratum->passed++;
    guint width = MIN(count, NEIGHBOURS);
    guint first = MIN(stratum->passed - MIN(stratum->passed, width / 2), count - width);
    const struct stint *seen = profile_stint(
        profile, g_array_index(stratum->stints, guint, first + stratum->turn++ % width));
    stint->stack = seen->stack;
    stint->kind = seen->kind;
    stint->address = seen->address;
    stint->variable = seen->variable;
    stint->operation = seen->operation;
    stint->evidence = EVIDENCE_ESTIMATED;
}

static void stratum_clear(void *stratum)
{
    g_array_unref(((struct stratum *)stratum)->stints);
}

void wait_estimates_fill(Profile *profile)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct stratum));
    g_array_set_clear_func(all, stratum_clear);
    struct strata strata = {.all = all};
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        if (!stint->stack)
            continue;
        uint32_t *number = pair_map_slot(&strata.index, stint->thread, class_of(stint));
        if (!*number)
            *number =
                PROFILE_ADD(all, (struct stratum){g_array_new(false, false, sizeof(guint))}) + 1;
        g_array_append_val(g_array_index(all, struct stratum, *number - 1).stints, i);
    }
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        struct stint *stint = profile_stint(profile, i);
        struct stratum *stratum =
            stint->stack || stint->is_first ? NULL : nearest_stratum(&strata, stint);
        if (stratum)
            borrow(profile, stint, i, stratum);
    }
    pair_map_clear(&strata.index);
}
