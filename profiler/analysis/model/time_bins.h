/* A span of time, cut into equal parts of a round length. */
#pragma once

#include "profiler/analysis/model/profile.h"

struct time_bins {
    struct span span;
    uint64_t width;
    size_t count; /* the last may be shorter */
};

/* `range` is cut down to the recording. The width is 1, 2 or 5 times a power of ten. */
struct time_bins time_bins_over(const Profile *profile, struct span range, size_t most,
                                uint64_t least_width);

size_t time_bins_index(const struct time_bins *bins, uint64_t time);
struct span time_bins_span(const struct time_bins *bins, size_t index);

/* The part of `from` to `until` that falls into a bin. An instant falls into one, whole. */
double time_bins_share(const struct time_bins *bins, size_t index, uint64_t from, uint64_t until);
