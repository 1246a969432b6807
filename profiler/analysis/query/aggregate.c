#include "profiler/analysis/query/aggregate.h"

/* Kahan's summation, so that a million equal weights add up to the total that they came from. */
static void add_real(struct accumulator *total, double next)
{
    double before = table_value_number(total->value);
    double corrected = next - total->excess;
    total->value = real_value(before + corrected);
    total->excess = (total->value.real - before) - corrected;
}

static void add(struct accumulator *total, struct value next)
{
    if (total->value.type == VALUE_NULL)
        total->value = next;
    else if (total->value.type == VALUE_INTEGER && next.type == VALUE_INTEGER)
        total->value.integer = (int64_t)((uint64_t)total->value.integer + (uint64_t)next.integer);
    else
        add_real(total, table_value_number(next));
}

static void note_unique(struct accumulator *total, struct value next)
{
    if (!total->seen)
        total->seen = next.type == VALUE_TEXT ? g_hash_table_new(g_str_hash, g_str_equal)
                                              : g_hash_table_new(NULL, NULL);
    /* A real number goes by its bits. */
    g_hash_table_add(total->seen,
                     next.type == VALUE_TEXT ? (void *)next.text : GSIZE_TO_POINTER(next.integer));
}

void aggregate_add(struct accumulator *total, enum aggregate aggregate, enum unit unit,
                   struct value next)
{
    if (next.type == VALUE_NULL)
        return;
    if (aggregate == AGGREGATE_UNIQUE) {
        note_unique(total, next);
        return;
    }
    total->count++;
    if (aggregate == AGGREGATE_SUM || aggregate == AGGREGATE_AVERAGE)
        add(total, next);
    else if (total->count == 1 ||
             (aggregate == AGGREGATE_MIN && table_value_compare_as(unit, next, total->value) < 0) ||
             (aggregate == AGGREGATE_MAX && table_value_compare_as(unit, next, total->value) > 0))
        total->value = next;
}

void aggregate_finish(struct accumulator *total, enum aggregate aggregate)
{
    if (aggregate == AGGREGATE_AVERAGE) {
        total->value = share_value(table_value_number(total->value), (double)total->count);
    } else if (aggregate == AGGREGATE_COUNT) {
        total->value = integer_value(total->count);
    } else if (aggregate == AGGREGATE_UNIQUE) {
        total->value = integer_value(total->seen ? g_hash_table_size(total->seen) : 0);
        g_clear_pointer(&total->seen, g_hash_table_unref);
    }
}

enum unit aggregate_unit(enum aggregate aggregate, enum unit of_values)
{
    if (aggregate >= AGGREGATE_COUNT || (aggregate == AGGREGATE_SUM && of_values == UNIT_FLAG))
        return UNIT_COUNT;
    return aggregate == AGGREGATE_AVERAGE && of_values != UNIT_SECONDS &&
                   of_values != UNIT_MOMENT && of_values != UNIT_SHARE
               ? UNIT_RATIO
               : of_values;
}

bool aggregate_is_amount(enum unit unit)
{
    return unit == UNIT_COUNT || unit == UNIT_SECONDS || unit == UNIT_SHARE || unit == UNIT_RATIO ||
           unit == UNIT_BYTES;
}
