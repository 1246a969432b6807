/* The moments and spans that the program has marked. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct mark {
    uint64_t time, end; /* the same for an instant */
    const char *text;
    uint32_t thread, stack;
    bool is_span;
    bool lacks_start; /* `time` is then 0 */
};

struct marking {
    GArray *marks;
    uint64_t marks_dropped;
    bool marks_were_full;
};
