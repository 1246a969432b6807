#include "profiler/trace/baseline.h"

struct baseline {
    struct meta_cpu_time cpu_time;
    uint64_t counted_time;
    GArray *counts, *running; /* uint64_t, by counter */
    GHashTable *thread_times;
};

Baseline *baseline_new(void)
{
    Baseline *totals = g_new(Baseline, 1);
    *totals = (Baseline){.counts = g_array_new(false, true, sizeof(uint64_t)),
                         g_array_new(false, true, sizeof(uint64_t)),
                         g_hash_table_new(NULL, NULL)};
    return totals;
}

static void insert_into(void *key, void *value, void *table)
{
    g_hash_table_insert(table, key, value);
}

Baseline *baseline_copy(const Baseline *totals)
{
    Baseline *copy = g_new(Baseline, 1);
    *copy = (Baseline){totals->cpu_time, totals->counted_time, g_array_copy(totals->counts),
                       g_array_copy(totals->running), g_hash_table_new(NULL, NULL)};
    g_hash_table_foreach(totals->thread_times, insert_into, copy->thread_times);
    return copy;
}

void baseline_free(Baseline *totals)
{
    g_array_unref(totals->counts);
    g_array_unref(totals->running);
    g_hash_table_unref(totals->thread_times);
    g_free(totals);
}

static void forget_if_ended(Baseline *totals, const struct etl_record *record)
{
    if (record->kind == ETL_RECORD_KERNEL && record->hook == ETL_HOOK_THREAD_END)
        g_hash_table_remove(totals->thread_times, GUINT_TO_POINTER(record->tid));
}

static size_t count_of(const struct meta_thread_times *times)
{
    return MIN(times->tids.count, times->times.count);
}

void baseline_take(Baseline *totals, const struct etl_record *record, const struct meta *meta)
{
    forget_if_ended(totals, record);
    if (meta && meta->kind == META_CPU_TIME) {
        totals->cpu_time = meta->cpu_time;
    } else if (meta && meta->kind == META_COUNTS) {
        const struct meta_counts *counts = &meta->counts;
        totals->counted_time = counts->cpu_time;
        g_array_append_vals(g_array_set_size(totals->counts, 0), counts->values.items,
                            (guint)counts->values.count);
        g_array_append_vals(g_array_set_size(totals->running, 0), counts->running.items,
                            (guint)counts->running.count);
    } else if (meta && meta->kind == META_THREAD_TIMES) {
        const uint32_t *tids = meta->thread_times.tids.items;
        const uint64_t *times = meta->thread_times.times.items;
        for (size_t i = 0; i < count_of(&meta->thread_times); i++)
            g_hash_table_insert(totals->thread_times, GUINT_TO_POINTER(tids[i]),
                                GSIZE_TO_POINTER(times[i]));
    }
}

void baseline_forget_threads(Baseline *totals)
{
    g_hash_table_remove_all(totals->thread_times);
}

static void shift_one(uint64_t *total, enum baseline_shift shift, uint64_t base)
{
    *total = shift == BASELINE_ADD ? *total + base : *total - MIN(base, *total);
}

static void shift_all(const struct meta_array *totals, enum baseline_shift shift,
                      const GArray *base)
{
    for (size_t i = 0; i < MIN(totals->count, base->len); i++)
        shift_one((uint64_t *)totals->items + i, shift, g_array_index(base, uint64_t, i));
}

/* False if the record has no totals. */
static bool shift_record(const Baseline *base, enum baseline_shift shift, struct meta *meta)
{
    if (meta->kind == META_CPU_TIME) {
        shift_one(&meta->cpu_time.total, shift, base->cpu_time.total);
        shift_one(&meta->cpu_time.frame_pointer_stacks, shift, base->cpu_time.frame_pointer_stacks);
    } else if (meta->kind == META_COUNTS) {
        shift_one(&meta->counts.cpu_time, shift, base->counted_time);
        shift_all(&meta->counts.values, shift, base->counts);
        shift_all(&meta->counts.running, shift, base->running);
    } else if (meta->kind == META_THREAD_TIMES) {
        const uint32_t *tids = meta->thread_times.tids.items;
        for (size_t i = 0; i < count_of(&meta->thread_times); i++)
            shift_one((uint64_t *)meta->thread_times.times.items + i, shift,
                      GPOINTER_TO_SIZE(
                          g_hash_table_lookup(base->thread_times, GUINT_TO_POINTER(tids[i]))));
    } else {
        return false;
    }
    return true;
}

void baseline_pass_on(Baseline *base, enum baseline_shift shift, const struct etl_record *record,
                      struct meta *meta, EtlWriter *writer)
{
    forget_if_ended(base, record);
    if (meta && (shift_record(base, shift, meta) || meta_changes_addresses(meta)))
        meta_write(writer, record->ticks, meta);
    else
        etl_writer_copy(writer, record);
}
