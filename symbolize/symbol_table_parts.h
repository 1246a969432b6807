/* What the files of the symbol table share. */
#pragma once

#include "base/pair_map.h"
#include "symbolize/demangle.h"
#include "symbolize/symbol_table.h"

struct symbol {
    const char *raw_name;
    const char *file; /* of a local one, if the table says */
    uint64_t start;
    uint32_t next_namesake; /* counted from 1 */
    uint8_t binding;
    bool has_size;
    bool is_function;          /* by its type, and from an ELF file */
    struct function_name name; /* from its first use on */
};

struct symbol_table {
    GArray *symbols;
    GArray *ranges;          /* whose items index `symbols` */
    struct pair_map by_stem; /* the first namesake; filled at the first need */
    GHashTable *folds;       /* struct function_name, by the address */
    bool dynamic_only;
    bool of_variables;
    bool is_ada, has_c_library;
};

static inline struct symbol *symbol_numbered(const SymbolTable *table, uint64_t index)
{
    return &g_array_index(table->symbols, struct symbol, index);
}

void symbol_add(SymbolTable *table, struct symbol symbol, uint64_t end);

/* Each symbol with the same stem as `raw_name` in turn, from NULL to NULL. */
struct symbol *symbol_next_namesake(SymbolTable *table, const char *raw_name,
                                    const struct symbol *last);

/* Demangles it if need be. */
const struct function_name *symbol_name(const SymbolTable *table, struct symbol *symbol);

/* Tells a local function from others of its name. */
void symbol_find_home(SymbolTable *table, struct symbol *symbol, struct symbol_match *match);
