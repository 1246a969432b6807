#include "profiler/record/survivors.h"

#include "base/time_units.h"
#include "profiler/system/proc.h"
#include "profiler/trace/meta.h"

enum {
    WATCH_US = 25000, /* enough for a daemon to start and fall asleep */
    WORK_NS = 10 * MS,
};

struct survivor {
    uint32_t pid;
    uint64_t cpu_time;
    struct proc_status status;
};

/* On a crowded machine, one that wants the CPU may not get it. */
static bool is_at_work(const struct survivor *survivor)
{
    struct proc_stat stat;
    uint64_t cpu_time;
    return proc_read_stat(survivor->pid, &stat) && proc_read_cpu_time(survivor->pid, &cpu_time) &&
           (stat.is_runnable || cpu_time > survivor->cpu_time + WORK_NS);
}

unsigned survivors_write(EtlWriter *writer, const GArray *pids)
{
    g_autofree struct survivor *survivors = g_new(struct survivor, pids->len);
    struct meta_outlived outlived = {0};
    for (guint i = 0; i < pids->len; i++) {
        struct survivor *next = &survivors[outlived.processes];
        next->pid = (uint32_t)g_array_index(pids, pid_t, i);
        outlived.processes += proc_read_status(proc_living_thread(next->pid), &next->status) &&
                              !next->status.is_zombie &&
                              proc_read_cpu_time(next->pid, &next->cpu_time);
    }
    if (outlived.processes == 0)
        return 0;

    g_usleep(WATCH_US);
    for (guint i = 0; i < outlived.processes && !outlived.at_work; i++) {
        proc_read_status(survivors[i].pid, &survivors[i].status); /* it may have had its exec */
        outlived.name = survivors[i].status.name;
        outlived.at_work = is_at_work(&survivors[i]);
    }
    meta_write(writer, 0, &(struct meta){META_OUTLIVED, .outlived = outlived});
    return outlived.processes;
}
