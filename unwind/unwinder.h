/*
 * Turns a thread's registers and a copy of its stack into return addresses.
 *
 * Each frame costs one probe of a direct-mapped cache of rules, and two loads; one that the last
 * walk of that stack passed too costs only the loads (trail.h). Only a miss asks the caller which
 * file holds the address, and only a function never seen in any process goes to libunwind. Where
 * a rule is missing or proves wrong, it works one out from the instructions, or else follows the
 * frame pointer and says so. It reaches the root, or says why it stopped.
 */
#pragma once

#include "unwind/space.h"

enum {
    UNWIND_MAX_FRAMES = 8192
};

typedef struct unwinder Unwinder;

Unwinder *unwinder_new(void);
void unwinder_free(Unwinder *unwinder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unwinder, unwinder_free)

/*
 * Fills `frames`, leaf first. The first is the PC. Each later one, less 1, lies inside the
 * instruction that was running in that frame: a call, or one that a signal interrupted.
 */
struct unwind_result unwinder_walk(Unwinder *unwinder, const struct unwind_space *space,
                                   const struct registers *registers,
                                   const struct stack_copy *stack, uint64_t *frames,
                                   size_t capacity);

/* For frames of that form which the kernel has found by frame pointers. */
enum chain_state unwinder_check_chain(Unwinder *unwinder, const struct unwind_space *space,
                                      const uint64_t *frames, size_t depth);
