/* A module's symbols, of functions or of variables, sorted by address. libdw's own lookup is a
 * linear search. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

struct symbol_match {
    const char *name; /* demangled */
    uint64_t start;
    bool demangle_is_needed;
    bool has_size;          /* if not, the symbol is only the nearest one before the address */
    bool table_is_complete; /* local functions are listed too, so none can hide in between */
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

bool symbol_table_find(SymbolTable *table, uint64_t address, struct symbol_match *match);
