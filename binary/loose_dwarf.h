/* Gives libdw chosen sections of our own making, since it reads only whole ELF files. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/span.h"

struct loose_section {
    const char *name;
    struct span contents; /* which are copied; an empty section is left out */
};

/* For the same machine as `model`. NULL if libdw finds nothing in them. */
Dwarf *loose_dwarf_open(Elf *model, const struct loose_section *sections, size_t count);

/* Accepts NULL. */
void loose_dwarf_close(Dwarf *dwarf);
