/* The selected rows of one source, a thread after the other, and each thread's in time order. */
#pragma once

#include "profiler/analysis/tables/source_rows.h"

struct timeline_row {
    uint64_t from, until; /* the same for a sample */
    double weight;
    uint32_t thread, stack;
    uint32_t index; /* as in struct source_row, like the next */
    enum row_part part;
};

/* An array of struct timeline_row, or NULL on an error. */
GArray *timeline_gather(const Profile *profile, const struct selection *selection, GError **error);

struct timeline {
    const struct timeline_row *begin, *end;
};

struct timeline timeline_of_thread(const GArray *rows, uint32_t thread);
