/*
 * A source's events as a list that a page can hold: when, in which thread, of what, and how much.
 *
 * Times are in steps of a resolution. At the finest, each event is a cell. At a coarser one, those
 * that share a step, a thread and a subject become one.
 */
#pragma once

#include "base/pair_map.h"
#include "profiler/analysis/tables/source_rows.h"

#define CELLS_FINEST_NS 1000

struct cell {
    uint64_t step, length; /* the latter 0 for an instant */
    uint64_t amount;       /* in the request's unit */
    uint32_t thread, subject, count;
};

/* What a cell is about, such as its stack's leaf. `index` is of the stint. 0 leaves it out. */
typedef uint32_t cell_subject(void *context, uint32_t stack, uint32_t index, double weight);

struct cell_request {
    struct selection selection;
    enum row_part part;
    cell_subject *subject;
    void *context;
    double unit;                                       /* the weight of an amount of 1 */
    void (*start)(void *context, uint64_t resolution); /* before each gathering; may be NULL */
};

/* NULL on an error, or without one if there would be more than `most`. */
GArray *page_cells_gather(const Profile *profile, const struct cell_request *request,
                          uint64_t resolution, size_t most, GError **error);
