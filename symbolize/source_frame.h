/* One function at an address. Where calls were inlined, an address has several. */
#pragma once

#include <stdint.h>

#define SYMBOLIZE_MAX_DEPTH 128

/* Between the names of functions that a linker has folded into one. */
#define SYMBOLIZE_FOLD_MARK " | "

struct source_frame {
    const char *function; /* demangled, without parameters */
    const char *file;     /* NULL if unknown */
    uint32_t line, start_line;
    /* These two tell functions of one name apart. Either may be NULL. */
    const char *home;    /* the file that defines a local function */
    const char *variant; /* its parameters, or another ending for its name */
};
