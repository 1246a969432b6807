/*
 * A .dwp file, into which the .dwo files of a program were packed. libdw reads those only from
 * version 0.191 on, so each unit is cut out and given to it as a file of its own.
 */
#pragma once

#include "symbolize/elf_file.h"

typedef struct dwarf_package DwarfPackage;

/* Takes over `package`. NULL if that has no index. `skeletons` must outlive the result. */
DwarfPackage *dwarf_package_open(ElfFile *package, const ElfFile *skeletons);
void dwarf_package_free(DwarfPackage *package);

/*
 * The whole unit for a skeleton. It lasts as long as the package. libdw does not know that the two
 * belong together, so the unit's lists of ranges count from 0, and not from the skeleton's start.
 */
bool dwarf_package_unit(DwarfPackage *package, Dwarf_Die *skeleton, Dwarf_Die *unit);
