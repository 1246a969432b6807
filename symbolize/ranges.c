#include "symbolize/ranges.h"

#include <stdbool.h>

#include "base/bisect.h"

GArray *ranges_new(void)
{
    return g_array_new(false, false, sizeof(struct range));
}

void ranges_add(GArray *ranges, uint64_t start, uint64_t end, uint64_t item)
{
    struct range range = {start, end, item};
    if (start > 0 && end > start)
        g_array_append_val(ranges, range);
}

static int compare_starts(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void ranges_sort(GArray *ranges)
{
    g_array_sort(ranges, compare_starts);
}

guint ranges_count_up_to(const GArray *ranges, uint64_t address)
{
    return (guint)BISECT(i, ranges->len, g_array_index(ranges, struct range, i).start <= address);
}

const struct range *ranges_find(const GArray *ranges, uint64_t address)
{
    guint count = ranges_count_up_to(ranges, address);
    const struct range *range = count ? &g_array_index(ranges, struct range, count - 1) : NULL;
    return range && address < range->end ? range : NULL;
}
