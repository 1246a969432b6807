#include "profiler/record/delay.h"

#include "profiler/record/proc_files.h"

#define MS UINT64_C(1000000)
#define PATIENCE_NS (10 * MS)

struct delay {
    uint64_t start, length;
    GHashTable *threads; /* their pid, by tid */
    GArray *pids;
};

Delay *delay_start(uint64_t length_ns, const struct pmu_target *target)
{
    Delay *delay = g_new(Delay, 1);
    *delay = (Delay){pmu_now(), length_ns, g_hash_table_new(NULL, NULL),
                     g_array_copy((GArray *)target->pids)};
    if (target->kind == PMU_TARGET_CHILD)
        g_hash_table_add(delay->threads, GINT_TO_POINTER(target->child));
    return delay;
}

void delay_free(Delay *delay)
{
    g_hash_table_unref(delay->threads);
    g_array_unref(delay->pids);
    g_free(delay);
}

static void follow(void *threads, const struct pmu_record *record)
{
    if (record->kind == PMU_FORK || record->kind == PMU_EXEC)
        g_hash_table_insert(threads, GUINT_TO_POINTER(record->tid), GUINT_TO_POINTER(record->pid));
    else if (record->kind == PMU_EXIT)
        g_hash_table_remove(threads, GUINT_TO_POINTER(record->tid));
}

void delay_follow(Delay *delay, PmuSampler *sampler)
{
    pmu_sampler_drain(sampler, follow, delay->threads);
}

static uint64_t passed(const Delay *delay)
{
    return MIN(pmu_now() - delay->start, delay->length);
}

int delay_patience_ms(const Delay *delay)
{
    return (int)((MIN(delay->length - passed(delay), PATIENCE_NS) + MS - 1) / MS);
}

struct delay_outcome delay_end(Delay *delay)
{
    struct delay_outcome outcome = {passed(delay), .pids = delay->pids};
    outcome.was_cut = outcome.passed_ns < delay->length;

    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    GHashTableIter all;
    void *process;
    for (g_hash_table_iter_init(&all, delay->threads);
         g_hash_table_iter_next(&all, NULL, &process);) {
        pid_t pid = GPOINTER_TO_INT(process);
        if (!g_hash_table_add(listed, process))
            continue;
        g_array_append_val(delay->pids, pid);
        struct proc_times times = proc_read_times((uint32_t)pid);
        outcome.usage.user_ns += times.user_ns;
        outcome.usage.system_ns += times.system_ns;
        outcome.usage_margin_ns += PROC_TIMES_MARGIN_NS;
    }
    return outcome;
}
