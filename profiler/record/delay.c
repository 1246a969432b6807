#include "profiler/record/delay.h"

#include "base/time_units.h"
#include "pmu/backend.h"

#define PATIENCE_NS (10 * MS)

struct delay {
    uint64_t start, length;
    GHashTable *threads; /* their pid, by tid */
    GArray *pids;        /* in the order of their start, with those that have ended */
    guint attached;      /* how many of those were there before */
};

Delay *delay_start(uint64_t length_ns, const struct pmu_target *target, const GArray *attached)
{
    Delay *delay = g_new(Delay, 1);
    *delay = (Delay){pmu_now(), length_ns, g_hash_table_new(NULL, NULL),
                     g_array_copy((GArray *)attached), attached->len};
    if (target->kind == PMU_TARGET_CHILD) {
        g_hash_table_add(delay->threads, GINT_TO_POINTER(target->child));
        g_array_append_val(delay->pids, target->child);
    }
    return delay;
}

void delay_free(Delay *delay)
{
    g_hash_table_unref(delay->threads);
    g_array_unref(delay->pids);
    g_free(delay);
}

static void follow(void *context, const struct task_event *event)
{
    Delay *delay = context;
    if (event->kind == EVENT_FORK && event->pid == event->tid)
        g_array_append_val(delay->pids, event->pid);
    if (event->kind == EVENT_FORK || event->kind == EVENT_EXEC)
        g_hash_table_insert(delay->threads, GUINT_TO_POINTER(event->tid),
                            GUINT_TO_POINTER(event->pid));
    else if (event->kind == EVENT_EXIT)
        g_hash_table_remove(delay->threads, GUINT_TO_POINTER(event->tid));
}

void delay_follow(Delay *delay, EventSource *source)
{
    source->drain(source, follow, delay);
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
    g_autoptr(GHashTable) living = g_hash_table_new(NULL, NULL);
    GHashTableIter all;
    void *process;
    for (g_hash_table_iter_init(&all, delay->threads);
         g_hash_table_iter_next(&all, NULL, &process);)
        g_hash_table_add(living, process);

    guint kept = delay->attached;
    for (guint i = kept; i < delay->pids->len; i++) {
        pid_t pid = g_array_index(delay->pids, pid_t, i);
        if (g_hash_table_remove(living, GINT_TO_POINTER(pid)))
            g_array_index(delay->pids, pid_t, kept++) = pid;
    }
    uint64_t length = passed(delay);
    return (struct delay_outcome){length, length < delay->length,
                                  g_array_set_size(delay->pids, kept)};
}
