/* Turns linker symbols into the names that a profile shows. */
#pragma once

#include <stdbool.h>

bool demangle_is_needed(const char *symbol);

/*
 * The function's qualified name, without parameters, symbol version, or the suffix that a compiler
 * gives to a piece or a clone of it (".cold", ".constprop.0").
 */
char *demangle(const char *symbol);
