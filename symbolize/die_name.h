/* The name of a function as DWARF gives it, qualified like a demangled symbol. */
#pragma once

#include <elfutils/libdw.h>

/* The entry that declares `function`, which all its inlined and out-of-line copies share. */
Dwarf_Die die_declaration(Dwarf_Die *function);

/* NULL if it has none. */
char *die_name(Dwarf_Die *function);

/* The name of the file that defines it, without its directory. NULL unless it is local to one. */
const char *die_home(Dwarf_Die *function);
