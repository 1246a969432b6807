/* The pieces of HotSpot's interpreter, each of which does one bytecode or one other job. */
#pragma once

#include "profiler/record/runtimes/jvm/jvm_layout.h"

enum jvm_codelet_kind {
    JVM_CODELET_PLAIN,
    JVM_CODELET_ENTRY,   /* builds a frame, and for a native method also removes it */
    JVM_CODELET_EXIT,    /* removes one */
    JVM_CODELET_CALLING, /* calls a method, or is returned to by one */
};

struct jvm_codelet {
    uint64_t end;
    enum jvm_codelet_kind kind;
    bool enters_monitor;
};

/* An array of them, in order. */
GArray *jvm_codelets_read(const struct jvm *jvm);

struct jvm_codelet jvm_codelets_find(const GArray *codelets, uint64_t pc);
