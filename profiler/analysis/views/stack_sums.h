/* Sums of waits or faults by stack, and their rows. Stacks whose lines are the same count as one.
 */
#pragma once

#include "base/pair_map.h"
#include "profiler/analysis/model/profile.h"
#include "profiler/analysis/query/table.h"

struct stack_sum {
    uint32_t stack;
    uint32_t group; /* such as a lock or a kind of wait */
    uint32_t index; /* of its first stint or fault */
    uint32_t unfinished, stuck;
    int64_t count;
    double weight, longest, estimated;
    bool sampled; /* some of it was read from /proc, or is estimated */
};

typedef struct stack_sums {
    const Profile *profile;
    GArray *sums;
    struct pair_map places; /* + 1, by `alike` and group */
    uint32_t *alike;        /* for each stack, a number for its frames; 0 until it is needed */
    struct pair_map paths, frames;
} StackSums;

StackSums stack_sums_new(const Profile *profile);
void stack_sums_clear(StackSums *sums);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StackSums, stack_sums_clear)

/* Adds to the sum for the stack's part outside the kernel, and returns that sum. */
struct stack_sum *stack_sums_add(StackSums *sums, uint32_t group, uint32_t stack, uint32_t index,
                                 double weight);
void stack_sums_add_wait(StackSums *sums, uint32_t group, uint32_t stack, uint32_t stint,
                         double seconds);

int stack_sum_heaviest_first(const void *left, const void *right);

/* By group, and within each the heaviest first. Nothing can be added afterwards. */
void stack_sums_sort(StackSums *sums);

static inline const struct stack_sum *stack_sums_at(const StackSums *sums, size_t index)
{
    return &g_array_index(sums->sums, struct stack_sum, index);
}

/* The sorted sums of one group: share, wait_s if `in_seconds`, count, stack and frames. */
Table *stack_sums_table(const StackSums *sums, uint32_t group, bool in_seconds);

/* Where the program's own code called into the system's libraries. */
struct call_site {
    const char *call; /* NULL if there was no library in between */
    const struct frame *frame;
    const char *function;
};

struct call_site stack_sums_call_site(const Profile *profile, uint32_t stack);
