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
    } slots[DRY_RUN_SLOTS]; /* that it has written */
    struct dry_run_call {
        struct term sp;
        uint64_t target;
    } calls[DRY_RUN_CALL_DEPTHS]; /* the last that it has passed with each SP */
    uint8_t opaque_count;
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
