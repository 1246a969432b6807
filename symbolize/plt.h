/* Names for the stubs through which a module calls other modules, which have no symbols. */
#pragma once

#include "symbolize/elf_file.h"
#include "symbolize/symbol_table.h"

/* Adds NAME@plt for each stub, with the names in `text`. */
void plt_add_symbols(const ElfFile *file, SymbolTable *table, GStringChunk *text);
