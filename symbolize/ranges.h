/* Sorted address ranges, each with a number of its owner's choosing. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
    uint64_t item;
};

GArray *ranges_new(void);

/* Ignores an empty range, and one at 0, where linkers leave the code that they dropped. */
void ranges_add(GArray *ranges, uint64_t start, uint64_t end, uint64_t item);
void ranges_sort(GArray *ranges);

/* The number of ranges that start at or before `address`. */
guint ranges_count_up_to(const GArray *ranges, uint64_t address);

/* The range that starts last at or before `address`, if it covers it. */
const struct range *ranges_find(const GArray *ranges, uint64_t address);
