/* A span of time, cut into equal parts of a round length. */
#pragma once

#include "profiler/analysis/model/profile.h"

struct bins {
    struct span span;
    uint64_t width;
    size_t count; /* the last may be shorter */
};

/* `range` is cut down to the recording. The width is 1, 2 or 5 times a power of ten. */
struct bins bins_over(const Profile *profile, struct span range, size_t most, uint64_t least_width);

size_t bins_index(const struct bins *bins, uint64_t time);
struct span bins_span(const struct bins *bins, size_t index);

/* The part of `from` to `until` that falls into a bin. An instant falls into one, whole. */
double bins_share(const struct bins *bins, size_t index, uint64_t from, uint64_t until);
