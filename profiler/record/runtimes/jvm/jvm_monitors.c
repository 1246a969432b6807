#include "profiler/record/runtimes/jvm/jvm_monitors.h"

enum {
    MOST_THREADS = 1 << 14,
    MOST_PATHS = 256,
    SLOTS = 256,
};

struct jvm_monitors {
    const struct jvm *jvm;
    GHashTable *threads; /* their records, by tid */
    GHashTable *votes;   /* by path: how often each slot has had the monitor */
};

JvmMonitors *jvm_monitors_new(const struct jvm *jvm)
{
    JvmMonitors *monitors = g_new(JvmMonitors, 1);
    *monitors = (JvmMonitors){jvm, g_hash_table_new(NULL, NULL),
                              g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return monitors;
}

void jvm_monitors_free(JvmMonitors *monitors)
{
    g_hash_table_unref(monitors->threads);
    g_hash_table_unref(monitors->votes);
    g_free(monitors);
}

/* By its stack and not its id, which is another one in a container. */
static bool is_thread(const struct jvm *jvm, uint64_t thread, uint64_t sp)
{
    return jvm_read(jvm, thread, JVM_THREAD_STACK_END) - sp <
           jvm_read(jvm, thread, JVM_THREAD_STACK_SIZE);
}

static uint64_t find_thread(JvmMonitors *monitors, uint32_t tid, uint64_t sp)
{
    const struct jvm *jvm = monitors->jvm;
    uint64_t known =
        GPOINTER_TO_SIZE(g_hash_table_lookup(monitors->threads, GUINT_TO_POINTER(tid)));
    if (known && is_thread(jvm, known, sp))
        return known;

    uint64_t list = jvm_read(jvm, 0, JVM_THREADS);
    uint64_t data = jvm_read(jvm, list, JVM_THREADS_DATA);
    uint64_t count = jvm_read(jvm, list, JVM_THREADS_LENGTH);
    uint64_t found = 0;
    for (size_t i = MIN(count, MOST_THREADS); i-- > 0 && !found;) {
        uint64_t thread = memory_word(jvm->memory, data + i * JVM_WORD);
        found = is_thread(jvm, thread, sp) ? thread : 0;
    }
    if (g_hash_table_size(monitors->threads) == MOST_THREADS)
        g_hash_table_remove_all(monitors->threads);
    g_hash_table_insert(monitors->threads, GUINT_TO_POINTER(tid), GSIZE_TO_POINTER(found));
    return found;
}

static uint64_t *votes_of(JvmMonitors *monitors, const struct weave *weave, size_t frame)
{
    uint64_t path = 0;
    for (size_t i = 0; i < frame; i++)
        path = (path ^ weave->frames[i].pc) * UINT64_C(0x9E3779B97F4A7C15);
    uint64_t *votes = g_hash_table_lookup(monitors->votes, GSIZE_TO_POINTER(path));
    if (!votes) {
        if (g_hash_table_size(monitors->votes) == MOST_PATHS)
            g_hash_table_remove_all(monitors->votes);
        votes = g_new0(uint64_t, SLOTS);
        g_hash_table_insert(monitors->votes, GSIZE_TO_POINTER(path), votes);
    }
    return votes;
}

uint64_t jvm_monitors_awaited(JvmMonitors *monitors, const struct weave *weave, size_t frame)
{
    uint64_t end = weave->frames[frame].sp;
    uint64_t thread = find_thread(monitors, weave->tid, end);
    uint64_t pending = thread ? jvm_read(monitors->jvm, thread, JVM_THREAD_MONITOR) : 0;
    uint64_t *votes = votes_of(monitors, weave, frame);
    uint64_t elected = 0;
    uint64_t most_votes = 0;
    uint64_t word;
    bool is_tied = false;
    bool has_pending = false;
    for (size_t i = 0; i < SLOTS && stack_copy_read(weave->stack, end - (i + 1) * JVM_WORD, &word);
         i++) {
        votes[i] += pending && word == pending;
        if (votes[i] == 0 || votes[i] < most_votes)
            continue;
        bool is_level = votes[i] == most_votes;
        is_tied = is_level && (is_tied || word != elected);
        has_pending = word == pending || (is_level && has_pending);
        elected = word;
        most_votes = votes[i];
    }
    if (is_tied)
        return has_pending ? pending : 0;
    return elected;
}
