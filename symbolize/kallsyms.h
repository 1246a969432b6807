/* The running kernel's function symbols, from /proc/kallsyms. */
#pragma once

#include "symbolize/symbol_table.h"

/* A stretch of the kernel's code. */
struct kernel_part {
    uint64_t start, end;
    const char *module; /* NULL for the kernel proper */
};

/* Adds them to `table` and their stretches to `parts`, with all names in `text`. */
bool kallsyms_load(const char *path, SymbolTable *table, GArray *parts, GStringChunk *text,
                   GError **error);

/* Where the functions of those names lie, as struct kernel_part. It keeps no other symbol. */
GArray *kallsyms_find(const char *path, const char *const *names);
