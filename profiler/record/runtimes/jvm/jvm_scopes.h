/*
 * Which methods, inlined into each other, an address in a compiled method belongs to.
 *
 * The compilers describe only some points of their code: calls, polls and traps, unless the flag
 * DebugNonSafepoints asks for more. A return address is such a point. For any other address the
 * points around it must tell.
 */
#pragma once

#include "profiler/record/runtimes/jvm/jvm_blobs.h"
#include "profiler/record/runtimes/jvm/jvm_methods.h"

struct jvm_point {
    uint32_t offset; /* in the code */
    uint32_t scope;
};

struct jvm_scope {
    uint64_t place;
    enum wait_kind waits_as; /* as in struct jvm_method, of any of its methods */
};

/* An array of the blob's points, in order. */
GArray *jvm_scopes_read_points(const struct jvm *jvm, const struct jvm_blob *blob);

bool jvm_scopes_has_point(const struct jvm_blob *blob, const GArray *points, uint64_t pc);

struct jvm_scope jvm_scopes_at(const struct jvm *jvm, JvmMethods *methods,
                               const struct jvm_blob *blob, const GArray *points, uint64_t pc,
                               bool is_return);
