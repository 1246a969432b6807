/* What a walk up a stack asks of the process, and how it can end. */
#pragma once

#include "unwind/image.h"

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

/* What frame pointers have given. */
enum chain_state {
    CHAIN_PLAUSIBLE,          /* whole, or through code that cannot be read */
    CHAIN_SKIPS_FIRST_CALLER, /* the innermost function had no frame; the rest is plausible */
    CHAIN_LOST_CALLERS,
};

struct unwind_place {
    UnwindImage *image; /* NULL for code that has no readable ELF file */
    uint64_t file_offset;
};

/* A frame as the walk found it. Beyond the copy of the stack, `sp` and `fp` are 0. */
struct unwind_frame {
    uint64_t pc, sp, fp;
    bool is_return; /* else `pc` is the instruction that was running */
};

enum unwind_step {
    UNWIND_STEP_NOT_MINE,
    UNWIND_STEP_TAKEN,
    UNWIND_STEP_OUT_OF_STACK,
    UNWIND_STEP_LOST, /* the frame is the runtime's, but its caller cannot be found */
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
    /*
     * Lets a runtime lead through its own code, and may be NULL. It is asked first about every
     * frame. If it takes the step, `registers` are then the caller's, with a return address as PC.
     */
    enum unwind_step (*step)(void *context, const struct stack_copy *stack, bool is_return,
                             struct registers *registers);
    struct unwind_frame *frames; /* NULL, or room for UNWIND_MAX_FRAMES that the walk fills */
    /*
     * For generated code, and may be NULL. The first is false unless it has the first byte, and
     * gives zeros for those that it lacks. The second gives a simple rule or NULL.
     */
    bool (*read_generated)(void *context, uint64_t address, void *bytes, size_t size);
    const struct rule *(*generated_rule)(void *context, uint64_t address);
};

struct unwind_result {
    size_t depth;
    enum unwind_end end;
    bool by_frame_pointer; /* at some frame, so the caller of a function without one may be missing
                            */
    uint64_t missed;       /* with UNWIND_OUT_OF_STACK, the address that was needed */
};
