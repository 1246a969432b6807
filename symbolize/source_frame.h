/* One function at an address. Where calls were inlined, an address has several. */
#pragma once

#include <stdint.h>

#define SYMBOLIZE_MAX_DEPTH 128

struct source_frame {
    const char *function; /* demangled, without parameters */
    const char *file;     /* NULL if unknown */
    uint32_t line;
    const char *home; /* the file that defines a local function, whose name others may have too */
};
