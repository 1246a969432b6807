/*
 * Generated x86-64 code has no unwind tables. A preview follows it from an address, without running
 * it, until it gets to where the layout of the stack is known. It tells the registers there in
 * terms of those at the start, so that one preview serves all samples at that address.
 */
#pragma once

#include "profiler/record/runtimes/jvm/jvm_machine.h"
#include "profiler/record/runtimes/jvm/jvm_scopes.h"

/* By their DWARF numbers. */
enum {
    JVM_THROWER_REGISTER = 1, /* rdx: where an exception comes from, on the way to its handler */
    JVM_METHOD_REGISTER = 3,  /* rbx, on entry to the interpreter */
    JVM_SENDER_REGISTER = 13, /* the caller's SP on that entry, and later the bytecode's address */
};

/* How to get the caller's registers. */
struct jvm_rule {
    struct jvm_value pc, sp, fp;
};

/*
 * `points` is NULL unless the blob is a method. The
 * rule's `pc` is unknown if there is no rule, as for code that has a frame of the interpreter's.
 */
struct jvm_rule jvm_preview(const struct jvm *jvm, const struct jvm_blob *blob,
                            const GArray *points, uint64_t pc);

/* For a frame that ends so many bytes above that register, with the saved FP and PC at its top. */
struct jvm_rule jvm_preview_fixed_frame(uint8_t base, uint64_t bytes);
