/* The name of a function as DWARF gives it, qualified like a demangled symbol. */
#pragma once

#include <elfutils/libdw.h>

/* The entry that declares `function`, which all its inlined and out-of-line copies share. */
Dwarf_Die die_declaration(Dwarf_Die *function);

/* NULL if it has none. */
char *die_name(Dwarf_Die *function);
