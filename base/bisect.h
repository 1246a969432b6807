/* Binary search in anything that has indexes. */
#pragma once

#include <stddef.h>

/*
 * The first index below `count` for which `is_before` is false, or else `count`. `is_before` is an
 * expression in `index`, and must be true for a leading part of the items only.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): `index` is a name */
#define BISECT(index, count, is_before)                                                            \
    __extension__({                                                                                \
        size_t bisect_low = 0;                                                                     \
        for (size_t bisect_high = (count); bisect_low < bisect_high;) {                            \
            size_t index = bisect_low + (bisect_high - bisect_low) / 2;                            \
            if (is_before)                                                                         \
                bisect_low = index + 1;                                                            \
            else                                                                                   \
                bisect_high = index;                                                               \
        }                                                                                          \
        bisect_low;                                                                                \
    })
/* NOLINTEND(bugprone-macro-parentheses) */
