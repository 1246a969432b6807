#include "profiler/record/runtimes/jvm/jvm_codelets.h"

enum {
    MOST_CODELETS = 1024
};

static enum jvm_codelet_kind kind_of(const char *name)
{
    if (g_str_has_prefix(name, "method entry point"))
        return JVM_CODELET_ENTRY;
    if (strstr(name, "invoke") || g_str_equal(name, "return entry points") ||
        g_str_equal(name, "deoptimization entry points"))
        return JVM_CODELET_CALLING;
    return g_str_has_suffix(name, "return") || g_str_equal(name, "return_register_finalizer")
               ? JVM_CODELET_EXIT
               : JVM_CODELET_PLAIN;
}

GArray *jvm_codelets_read(const struct jvm *jvm)
{
    GArray *codelets = g_array_new(false, false, sizeof(struct jvm_codelet));
    uint64_t queue = jvm_read(jvm, 0, JVM_INTERPRETER);
    uint64_t next = jvm_read(jvm, queue, JVM_QUEUE_START);
    uint64_t end = next + jvm_read(jvm, queue, JVM_QUEUE_END);
    while (next < end && codelets->len < MOST_CODELETS) {
        char name[JVM_LONGEST_NAME];
        jvm_tables_string(jvm->memory, jvm_read(jvm, next, JVM_CODELET_NAME), name);
        next += jvm_read(jvm, next, JVM_CODELET_SIZE);
        struct jvm_codelet codelet = {next, kind_of(name),
                                      g_str_equal(name, "monitorenter") ||
                                          strstr(name, "zerolocals_synchronized")};
        g_array_append_val(codelets, codelet);
    }
    return codelets;
}

struct jvm_codelet jvm_codelets_find(const GArray *codelets, uint64_t pc)
{
    for (size_t i = 0; i < codelets->len; i++)
        if (pc < g_array_index(codelets, struct jvm_codelet, i).end)
            return g_array_index(codelets, struct jvm_codelet, i);
    return (struct jvm_codelet){0};
}
