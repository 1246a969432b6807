#include "profiler/record/runtimes/python/python_glancer.h"

#include "base/time_units.h"
#include "profiler/record/runtimes/python/python_walker.h"
#include "profiler/system/proc.h"

enum {
    MOST_THREADS = 16384,
    FEW_PROCESSES = 16,
};

struct seen_thread {
    uint32_t pid, parent_pid;
    struct python_thread own;
};

struct seen_process {
    uint32_t site_serial;
    PythonWalker *walker;
};

struct python_glancer {
    const PythonSites *sites;
    GHashTable *threads, *processes;
    guint next_sweep; /* at so many processes */
    GByteArray *glance;
};

static void process_free(void *process)
{
    python_walker_free(((struct seen_process *)process)->walker);
    g_free(process);
}

PythonGlancer *python_glancer_new(const PythonSites *sites)
{
    PythonGlancer *glancer = g_new(PythonGlancer, 1);
    *glancer = (PythonGlancer){sites, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                               g_hash_table_new_full(NULL, NULL, NULL, process_free), FEW_PROCESSES,
                               g_byte_array_new()};
    return glancer;
}

void python_glancer_free(PythonGlancer *glancer)
{
    g_hash_table_unref(glancer->threads);
    g_hash_table_unref(glancer->processes);
    g_byte_array_unref(glancer->glance);
    g_free(glancer);
}

static const struct seen_thread *thread_of(PythonGlancer *glancer, uint32_t pid, uint32_t tid)
{
    struct seen_thread *thread = g_hash_table_lookup(glancer->threads, GUINT_TO_POINTER(tid));
    struct proc_status status;
    if (thread && thread->pid == pid)
        return thread;
    if (!proc_read_status(tid, &status))
        return NULL;
    if (g_hash_table_size(glancer->threads) == MOST_THREADS)
        g_hash_table_remove_all(glancer->threads);
    thread = g_new(struct seen_thread, 1);
    *thread = (struct seen_thread){pid, status.parent_pid, {status.own_tid, tid == pid}};
    g_hash_table_insert(glancer->threads, GUINT_TO_POINTER(tid), thread);
    return thread;
}

static gboolean is_gone(void *pid, void *process, void *sites)
{
    return !python_sites_find(sites, GPOINTER_TO_UINT(pid), &(struct python_site){0});
}

static PythonWalker *walker_of(PythonGlancer *glancer, const struct memory *memory, uint32_t pid,
                               const struct python_site *site)
{
    const struct seen_process *known =
        g_hash_table_lookup(glancer->processes, GUINT_TO_POINTER(pid));
    if (known && known->site_serial == site->serial)
        return known->walker;
    if (g_hash_table_size(glancer->processes) >= glancer->next_sweep) {
        g_hash_table_foreach_remove(glancer->processes, is_gone, (void *)glancer->sites);
        glancer->next_sweep = g_hash_table_size(glancer->processes) + FEW_PROCESSES;
    }
    struct seen_process process = {site->serial, python_walker_new(memory, site, NULL)};
    if (process.walker)
        g_hash_table_insert(glancer->processes, GUINT_TO_POINTER(pid),
                            g_memdup2(&process, sizeof(process)));
    return process.walker;
}

static size_t read_memory(void *tid, uint64_t address, void *bytes, size_t size)
{
    return proc_read_memory(GPOINTER_TO_UINT(tid), address, bytes, size);
}

const GByteArray *python_glancer_look(PythonGlancer *glancer, uint32_t pid, uint32_t tid)
{
    g_byte_array_set_size(glancer->glance, 0);
    const struct seen_thread *thread =
        python_sites_has_any(glancer->sites) ? thread_of(glancer, pid, tid) : NULL;
    struct python_site site;
    /* The converter hears of a fork some milliseconds late. */
    if (!thread || (!python_sites_find(glancer->sites, pid, &site) &&
                    !python_sites_find(glancer->sites, thread->parent_pid, &site)))
        return glancer->glance;

    const struct memory memory = {read_memory, GUINT_TO_POINTER(tid)};
    PythonWalker *walker = walker_of(glancer, &memory, pid, &site);
    if (walker)
        python_walker_glance(walker, &memory, thread->own,
                             (uint64_t)g_get_monotonic_time() * MICROSECOND, glancer->glance);
    return glancer->glance;
}
