/*
 * The names and lines of one process's methods. Each is read once, and is checked now and then,
 * since a class can be unloaded and another one take its memory.
 */
#pragma once

#include "profiler/record/runtimes/jvm/jvm_layout.h"

struct jvm_line {
    uint32_t index; /* of its first bytecode */
    uint32_t number;
    uint64_t place; /* 0 until it is needed */
};

struct jvm_method {
    char *function, *file, *parameters;
    uint64_t code, code_size; /* its bytecodes */
    enum wait_kind waits_as;  /* of any wait within it, or WAIT_UNKNOWN */
    uint64_t fingerprint, checked;
    GArray *lines; /* The first is for an index that is unknown. */
};

#define JVM_NO_INDEX UINT64_MAX

typedef struct jvm_methods JvmMethods;

JvmMethods *jvm_methods_new(const struct jvm *jvm);
void jvm_methods_free(JvmMethods *methods);

/* Forgets all methods if they take too much memory. Nothing else frees one. */
void jvm_methods_trim(JvmMethods *methods);

/* NULL if there is no method at that address. */
struct jvm_method *jvm_methods_find(JvmMethods *methods, uint64_t address);

/* For the bytecode with that index. */
struct source_frame jvm_method_frame(const struct jvm_method *method, uint64_t index);
uint64_t jvm_method_place(struct jvm_method *method, Places *places, uint64_t index);
