/* A module's symbols, of functions or of variables, sorted by address. libdw's own lookup is a
 * linear search. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

#include "symbolize/demangle.h"

struct symbol_match {
    struct function_name name;
    uint64_t start;
    bool demangle_is_needed;
    bool has_size;          /* if not, the symbol is only the nearest one before the address */
    bool table_is_complete; /* local functions are listed too, so none can hide in between */
    const char *home;       /* as in struct source_frame */
    bool has_twin;          /* another function has the same name and home */
    uint64_t end;           /* with `has_size` */
};

typedef struct symbol_table SymbolTable;

SymbolTable *symbol_table_new(void);
SymbolTable *symbol_table_new_for_variables(void);
void symbol_table_free(SymbolTable *table);

/* `name` must outlive the table. `binding` is an ELF STB_ value. */
void symbol_table_add(SymbolTable *table, const char *name, uint64_t start, uint64_t size,
                      unsigned binding);

/* Adds the symbols in the section of type SHT_SYMTAB or SHT_DYNSYM. False if it has none. */
bool symbol_table_add_elf(SymbolTable *table, Elf *elf, GElf_Word section_type);

/* Likewise, for a file without sections, by its dynamic segment. */
bool symbol_table_add_dynamic(SymbolTable *table, Elf *elf);

/* Comes after all additions, and before the rest. */
void symbol_table_sort(SymbolTable *table);

bool symbol_table_find(SymbolTable *table, uint64_t address, struct symbol_match *match);

/* Adds `home` and `has_twin` to a match for that address. */
void symbol_table_find_home(SymbolTable *table, uint64_t address, struct symbol_match *match);

/* Lists the functions that start there, `first` first. NULL unless several were folded into one. */
const struct function_name *symbol_table_fold(SymbolTable *table, uint64_t start,
                                              const char *first);

/* The function of that symbol, if it shares its code with others. */
bool symbol_table_find_folded(SymbolTable *table, const char *raw_name, struct symbol_match *match);
bool symbol_table_may_have_folds(const SymbolTable *table);
