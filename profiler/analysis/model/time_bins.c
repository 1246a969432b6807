#include "profiler/analysis/model/time_bins.h"

struct time_bins time_bins_over(const Profile *profile, struct span range, size_t most,
                                uint64_t least_width)
{
    struct time_bins bins = {
        {MAX(range.from, profile->extent.begin), MIN(range.until, profile->extent.end)}, 1};
    bins.span.until = MAX(bins.span.until, bins.span.from + 1);
    uint64_t length = bins.span.until - bins.span.from;
    for (unsigned step = 0; bins.width < least_width || (length - 1) / bins.width >= most; step++)
        bins.width = step % 3 == 1 ? bins.width / 2 * 5 : bins.width * 2;
    bins.count = (length - 1) / bins.width + 1;
    return bins;
}

size_t time_bins_index(const struct time_bins *bins, uint64_t time)
{
    return (CLAMP(time, bins->span.from, bins->span.until - 1) - bins->span.from) / bins->width;
}

struct span time_bins_span(const struct time_bins *bins, size_t index)
{
    uint64_t from = bins->span.from + index * bins->width;
    return (struct span){from, MIN(from + bins->width, bins->span.until)};
}

double time_bins_share(const struct time_bins *bins, size_t index, uint64_t from, uint64_t until)
{
    if (time_bins_index(bins, from) == time_bins_index(bins, until))
        return 1;
    return (double)span_overlap(time_bins_span(bins, index), from, until) /
           (double)span_overlap(bins->span, from, until);
}
