/* With -gsplit-dwarf a unit is a skeleton, whose entries lie in a .dwo file or a .dwp package. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

bool split_units_is_skeleton(Dwarf_Die *unit);

/* From its .dwo file. `directory` is that of the file with the skeleton. */
bool split_units_load(Dwarf_Die *skeleton, const char *directory, Dwarf_Die *unit);
