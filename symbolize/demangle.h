/* Turns linker symbols into the names that a profile shows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct function_name {
    char *name;    /* qualified */
    char *variant; /* as in struct source_frame */
};

/* For C++, Rust and D. Ada's symbols look like C's, so only their surroundings tell. */
bool demangle_is_needed(const char *symbol);

/* Its length without a version, or the suffix of a piece or a clone (".cold", ".constprop.0"). */
size_t demangle_stem_length(const char *symbol);

/* Whether it has such a suffix, and so may share its function with other symbols. */
bool demangle_is_piece(const char *symbol);

struct function_name demangle(const char *symbol, bool is_ada);
void demangle_clear(struct function_name *name);
