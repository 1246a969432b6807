/* Every source at once, summed by thread and stack. */
#pragma once

#include "profiler/analysis/tables/selection.h"

struct stack_total {
    uint32_t stack, thread;
    const char *process_name;
};

typedef struct stack_totals {
    GArray *totals;
    GArray *values; /* of double: for each total, its timer samples and then each source's weight */
    size_t width;
} StackTotals;

/* The selection's own source is ignored. */
bool stack_totals_sum(StackTotals *totals, const Profile *profile, struct selection selection,
                      GError **error);
void stack_totals_clear(StackTotals *totals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StackTotals, stack_totals_clear)
