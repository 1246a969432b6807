/* The running kernel's function symbols, from /proc/kallsyms. */
#pragma once

#include "symbolize/symbol_table.h"

/* Adds them to `table`, with their names in `text`. */
bool kallsyms_load(const char *path, SymbolTable *table, GStringChunk *text, GError **error);
