#include "profiler/system/load.h"

#include <glib.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "base/time_units.h"

enum {
    READ_INTERVAL_NS = 10 * MS,
    WINDOW_NS = 100 * MS,
    MEMORY_NS = 60 * MS, /* of the moving mean */
};

static uint64_t own_time(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
}

/* The fourth field is "RUNNABLE/ALL". */
static double count_other_runnable_tasks(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/loadavg", &text, NULL, NULL);
    g_auto(GStrv) fields = g_strsplit(text ? text : "", " ", 4);
    return g_strv_length(fields) == 4 ? MAX(g_ascii_strtod(fields[3], NULL) - 1, 0) : 0;
}

static double count_cpus(void)
{
    return (double)sysconf(_SC_NPROCESSORS_ONLN);
}

struct load load_start(uint64_t now)
{
    return (struct load){.own_share = 1,
                         .recent_others = count_cpus(),
                         .read_time = now,
                         .window_start = now,
                         .own_time = own_time()};
}

void load_update(struct load *load, uint64_t now)
{
    if (now < load->read_time + READ_INTERVAL_NS)
        return;
    double others = count_other_runnable_tasks();
    double passed = (double)(now - load->read_time);
    cpu_set_t ours;
    load->rivals =
        others / (sched_getaffinity(0, sizeof(ours), &ours) == 0 ? CPU_COUNT(&ours) : count_cpus());
    load->recent_others += (others - load->recent_others) * passed / (passed + MEMORY_NS);
    load->has_spare_cpu = load->recent_others < count_cpus() - 0.5;
    load->read_time = now;

    if (now < load->window_start + WINDOW_NS)
        return;
    uint64_t used = own_time();
    load->own_share = (double)(used - load->own_time) / (double)(now - load->window_start);
    load->own_time = used;
    load->window_start = now;
}
