/* The parameters of a C++ function that has no mangled name to tell them. */
#pragma once

#include <elfutils/libdw.h>

/* As "(int, char const*)". `declaration` is the entry that lists them. */
char *die_parameters(Dwarf_Die *declaration);
