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

#include "unwind/image.h"

enum {
    UNWIND_MAX_FRAMES = 8192
};

enum unwind_end {
    UNWIND_ROOT,
    UNWIND_OUT_OF_STACK, /* the next frame lies outside the copy */
    UNWIND_OUT_OF_ROOM,  /* more frames than the caller has room for */
    UNWIND_SIGNAL_STACK, /* a signal handler runs on a stack of its own */
    UNWIND_OTHER_STACK,  /* the code has changed stacks */
    UNWIND_NO_RULE,
    UNWIND_UNMAPPED,
    UNWIND_BAD_FRAME, /* a rule led to a frame that cannot be */
};

struct unwind_place {
    UnwindImage *image; /* NULL for code that has no readable ELF file */
    uint64_t file_offset;
};

struct unwind_space {
    /* Not 0, and never used again once any address has changed its meaning. */
    uint64_t id;
    /*
     * False if nothing is mapped at `address`. For each id it is called at least once for every
     * instruction that a walk reports, so it can also note what needs a name.
     */
    bool (*locate)(void *context, uint64_t address, struct unwind_place *place);
    void *context;
};

struct unwind_result {
    size_t depth;
    enum unwind_end end;
    bool by_frame_pointer; /* at some frame, so the caller of a function without one may be missing
                            */
    uint64_t missed;       /* with UNWIND_OUT_OF_STACK, the address that was needed */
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
