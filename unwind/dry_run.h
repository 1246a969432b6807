/* Runs code on terms in place of values, along each of its paths, to see what it does to the stack.
 */
#pragma once

#include "unwind/code.h"
#include "unwind/formula.h"

enum {
    DRY_RUN_SLOTS = 32,
    DRY_RUN_CALL_DEPTHS = 6,
};

/* Terms are over the registers at the start of the run. */
struct dry_run {
    uint64_t address;
    struct term registers[ARCH_REGISTER_COUNT];
    size_t slot_count, call_count;
    struct dry_run_slot {
        struct term address, value;
    } slots[DRY_RUN_SLOTS];                    /* that it has written */
    struct term call_sps[DRY_RUN_CALL_DEPTHS]; /* at the calls that may never have returned */
    uint8_t opaque_count;
    uint8_t
        guesses; /* computed jumps behind which it has gone on, as to the next case of a switch */
};

/* Sees each instruction before it runs, with the state of one path there. False ends the run. */
typedef bool dry_run_visitor(void *context, const struct dry_run *run,
                             const struct instruction *instruction);

/*
 * `is_return` says that the run starts right after a call. False if the visitor has ended it, or if
 * there was too much code.
 */
bool dry_run_all(Code *code, uint64_t start, bool is_return, dry_run_visitor *visit, void *context);

void dry_run_apply(struct dry_run *run, const struct instruction *instruction);

/* Whether it has passed a call with that SP which may never have returned. */
bool dry_run_has_called_at(const struct dry_run *run, struct term sp);
