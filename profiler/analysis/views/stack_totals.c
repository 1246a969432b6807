#include "profiler/analysis/views/stack_totals.h"

#include "base/pair_map.h"
#include "profiler/analysis/views/selected_samples.h"

struct summing {
    StackTotals *totals;
    struct pair_map index; /* + 1, by stack, thread and interned name */
    uint32_t source;
};

static void add_row(void *context, const struct value *cells)
{
    struct summing *summing = context;
    StackTotals *totals = summing->totals;
    struct stack_total total = {(uint32_t)cells[0].integer, (uint32_t)cells[1].integer,
                                cells[2].text};
    uint32_t *number = pair_map_slot(&summing->index, (uint64_t)total.stack << 32 | total.thread,
                                     (uint32_t)(uintptr_t)total.process_name);
    if (!*number) {
        *number = g_array_append_val(totals->totals, total)->len;
        g_array_set_size(totals->values, (guint)(*number * totals->width));
    }
    double *values = &g_array_index(totals->values, double, (*number - 1) * totals->width);
    values[0] += summing->source == TIMER_SOURCE ? table_value_number(cells[3]) : 0;
    values[1 + summing->source] += cells[4].real;
}

bool stack_totals_sum(StackTotals *totals, const Profile *profile, struct selection selection,
                      GError **error)
{
    *totals =
        (StackTotals){g_array_new(false, false, sizeof(struct stack_total)),
                      g_array_new(false, true, sizeof(double)), profile->sampling.sources->len + 1};
    struct summing summing = {totals};
    bool fits = true;
    for (; fits && summing.source < profile->sampling.sources->len; summing.source++) {
        selection.source = summing.source;
        struct query query = {.columns = {PLAIN("stack_id"), PLAIN("thread_index"),
                                          PLAIN("ranked_name"), PLAIN("count"), PLAIN("weight")}};
        fits = selected_samples_visit(profile, &selection, &query, add_row, &summing, error);
    }
    pair_map_clear(&summing.index);
    return fits;
}

void stack_totals_clear(StackTotals *totals)
{
    g_clear_pointer(&totals->totals, g_array_unref);
    g_clear_pointer(&totals->values, g_array_unref);
}
