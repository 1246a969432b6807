/*
 * The way from a frame of generated code to its caller's. A step counts only if it ends where a
 * call can return to, so that a wrong one breaks the stack and does not skip a frame.
 */
#pragma once

#include "profiler/record/runtimes/jvm/jvm_sites.h"

/* The slots of an interpreted frame, in bytes below its FP. */
enum {
    JVM_SENDER_SP_SLOT = 1 * JVM_WORD,
    JVM_LAST_SP_SLOT = 2 * JVM_WORD, /* 0 unless it is calling a method */
    JVM_METHOD_SLOT = 3 * JVM_WORD,
    JVM_BYTECODE_SLOT = 8 * JVM_WORD,
    JVM_MONITORS_SLOT = 9 * JVM_WORD, /* where they end: an address, or later words from FP */
};

enum unwind_step jvm_frames_step(const struct jvm *jvm, JvmSites *sites,
                                 const struct stack_copy *stack, bool is_return,
                                 struct registers *registers);

/* Whether FP is that of the interpreted frame at this site, and not that of one further out. */
bool jvm_frames_owns_fp(const struct jvm_site *site, const struct stack_copy *stack, uint64_t sp,
                        uint64_t fp);
