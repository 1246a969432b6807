#include "profiler/analysis/views/wait_names.h"

#include "profiler/analysis/model/frame_walk.h"

/* A fork counts only if the other way has this part of the weight that goes on. */
#define LEAST_RIVAL_PART 0.01

enum {
    MOST_NAMES = 3
};

/* The stacks as a tree that grows from their call sites towards their roots. */
struct forks {
    const Profile *profile;
    struct pair_map numbers;
    GArray *weights; /* of double, by number */
};

static uint32_t number_of(struct forks *forks, uint32_t before, uint64_t step)
{
    uint32_t *number = pair_map_slot(&forks->numbers, step, before);
    if (!*number)
        *number = g_array_set_size(forks->weights, forks->weights->len + 1)->len - 1;
    return *number;
}

static double *weight_at(const struct forks *forks, uint32_t number)
{
    return &g_array_index(forks->weights, double, number);
}

/* Adds the sum to the tree, or with `names` finds the forks on its way. */
static void follow(struct forks *forks, const struct stack_sum *sum, GPtrArray *names)
{
    struct call_site site = stack_sums_call_site(forks->profile, sum->stack);
    struct frame_walk walk = frame_walk_start(forks->profile, sum->stack);
    while (frame_walk_next(&walk) && walk.frame != site.frame)
        continue;
    uint32_t before =
        number_of(forks, number_of(forks, 0, profile_stint(forks->profile, sum->index)->kind),
                  (uintptr_t)site.call);
    before = number_of(forks, before, (uint64_t)site.frame->line << 32 | site.frame->function);
    *weight_at(forks, before) += names ? 0 : sum->weight;

    while (walk.stack && frame_walk_next(&walk)) {
        uint32_t function = number_of(forks, before, walk.frame->function);
        uint32_t line = number_of(forks, function, walk.frame->line);
        double most = *weight_at(forks, line) * (1 + LEAST_RIVAL_PART);
        if (!names) {
            *weight_at(forks, function) += sum->weight;
            *weight_at(forks, line) += sum->weight;
        } else if (*weight_at(forks, function) > most) {
            g_ptr_array_add(names, g_strdup_printf("%s:%u", walk.function->name, walk.frame->line));
        } else if (*weight_at(forks, before) > most) {
            g_ptr_array_add(names, g_strdup(walk.function->name));
        }
        before = line;
    }
}

GPtrArray *wait_names_tell_apart(const StackSums *sums)
{
    g_autoptr(GArray) weights = g_array_new(false, true, sizeof(double));
    struct forks forks = {sums->profile, .weights = g_array_set_size(weights, 1)};
    for (guint i = 0; i < sums->sums->len; i++)
        follow(&forks, stack_sums_at(sums, i), NULL);

    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < sums->sums->len; i++) {
        g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
        follow(&forks, stack_sums_at(sums, i), names);
        /* The last fork is the one that leaves the row alone. */
        if (names->len > MOST_NAMES)
            g_ptr_array_remove_range(names, MOST_NAMES - 1, names->len - MOST_NAMES);
        bool has_any = names->len > 0;
        g_ptr_array_add(names, NULL);
        g_ptr_array_add(all, has_any ? g_strjoinv(" < ", (char **)names->pdata) : NULL);
    }
    pair_map_clear(&forks.numbers);
    return all;
}
