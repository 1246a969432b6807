/* The name of a function in DWARF, spelt the same for its inlined copies as for its own code. */
#pragma once

#include <elfutils/libdw.h>

#include "symbolize/demangle.h"

/* The entry that all copies of a function refer to. */
Dwarf_Die die_declaration(Dwarf_Die *function);

/* Its name is NULL if it has none. */
struct function_name die_name(Dwarf_Die *function);

/* Its symbol, as far as DWARF tells, or NULL. */
const char *die_symbol(Dwarf_Die *function);

/* Whether it has a plain name and nothing around it, as all have where only lines were kept. */
bool die_is_bare(Dwarf_Die *function);

/* The file that declares it, or NULL. `unit` has the table of files if its own unit has none. */
const char *die_file(Dwarf_Die *function, Dwarf_Die *unit);
