/* The parameters of a C++ function that has no mangled name to tell them. */
#pragma once

#include <elfutils/libdw.h>

/* As "(int, char const*)". NULL if the entry lists none, as with -g1. */
char *die_parameters(Dwarf_Die *declaration);
