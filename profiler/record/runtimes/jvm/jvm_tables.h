/* The tables in which HotSpot describes its own structures to debuggers, known as VMStructs. */
#pragma once

#include "profiler/record/runtimes/reader.h"

struct jvm_field {
    uint64_t at; /* an offset, or the address of a static field */
    size_t size; /* from 1 to 8; 0 if there is no such field */
};

typedef struct jvm_tables JvmTables;

/* They are empty or incomplete while the library is being loaded. */
JvmTables *jvm_tables_read(const struct reader_host *host);
void jvm_tables_free(JvmTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JvmTables, jvm_tables_free)

/* "Type::field" gives that field, and "Type" gives the type's size as `at`. */
struct jvm_field jvm_tables_find(const JvmTables *tables, const char *name);

enum {
    JVM_LONGEST_NAME = 96
};

/* A C string of the target's, cut to fit. It is empty if it cannot be read. */
void jvm_tables_string(const struct memory *memory, uint64_t address, char text[JVM_LONGEST_NAME]);
