#include "pmu/contention.h"

#include <stdbool.h>
#include <unistd.h>

#include "base/time_units.h"
#include "pmu/settings.h"

static char *read_under(const char *root, const char *path)
{
    g_autofree char *full = g_strconcat(root, path, NULL);
    return pmu_setting_text(full);
}

struct cpu_times {
    uint64_t busy, idle, steal;
};

/* The numbers of one line of /proc/stat. */
static struct cpu_times parse_times(char *next)
{
    enum {
        IDLE = 3,
        IO_WAIT,
        STEAL = 7,
    };
    struct cpu_times times = {0};
    for (int field = 0; field <= STEAL; field++) {
        uint64_t ns = g_ascii_strtoull(next, &next, 10) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
        if (field == STEAL)
            times.steal = ns;
        else if (field == IDLE || field == IO_WAIT)
            times.idle += ns;
        else
            times.busy += ns;
    }
    return times;
}

static void read_steal(const char *root, struct pmu_contention *contention)
{
    g_autofree char *text = read_under(root, "/proc/stat");
    if (!text || !g_str_has_prefix(text, "cpu "))
        return;
    struct cpu_times times = parse_times(text + strlen("cpu "));
    contention->busy_ns = times.busy;
    contention->steal_ns = times.steal;
}

GArray *pmu_contention_idle_times(void)
{
    GArray *idle = g_array_new(false, false, sizeof(uint64_t));
    g_autofree char *text = pmu_setting_text("/proc/stat");
    for (char *line = text; line && (line = strstr(line, "\ncpu"));) {
        uint64_t cpu = g_ascii_strtoull(line + strlen("\ncpu"), &line, 10);
        while (idle->len < cpu)
            g_array_append_vals(idle, &(uint64_t){PMU_CPU_IS_OFFLINE}, 1);
        g_array_append_vals(idle, &(uint64_t){parse_times(line).idle}, 1);
    }
    return idle;
}

static uint64_t number_after(const char *text, const char *key)
{
    const char *place = text ? strstr(text, key) : NULL;
    return place ? g_ascii_strtoull(place + strlen(key), NULL, 10) : 0;
}

/* A quota can be set at any level. A container sees its own group as the top. */
static void read_throttling(const char *root, const char *mount, char *group,
                            struct pmu_contention *contention)
{
    for (bool at_top = false; !at_top;) {
        g_autofree char *path = g_strconcat(mount, group, "/cpu.stat", NULL);
        g_autofree char *text = read_under(root, path);
        contention->throttled_periods += number_after(text, "\nnr_throttled ");
        contention->throttled_ns += number_after(text, "\nthrottled_usec ") * 1000 +
                                    number_after(text, "\nthrottled_time ");
        char *last = strrchr(group, '/');
        at_top = !last || g_str_equal(group, "/");
        if (last)
            *last = '\0';
    }
}

struct pmu_contention pmu_contention_read(const char *root)
{
    struct pmu_contention contention = {0};
    read_steal(root, &contention);

    g_autofree char *text = read_under(root, "/proc/self/cgroup");
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) != 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
        if (!*fields[1])
            read_throttling(root, "/sys/fs/cgroup", fields[2], &contention);
        else if (g_strv_contains((const char *const *)controllers, "cpu"))
            read_throttling(root, "/sys/fs/cgroup/cpu", fields[2], &contention);
    }
    return contention;
}

void pmu_contention_subtract(struct pmu_contention *now, const struct pmu_contention *start)
{
    now->busy_ns -= MIN(start->busy_ns, now->busy_ns);
    now->steal_ns -= MIN(start->steal_ns, now->steal_ns);
    now->throttled_ns -= MIN(start->throttled_ns, now->throttled_ns);
    now->throttled_periods -= MIN(start->throttled_periods, now->throttled_periods);
}

struct pmu_contention pmu_contention_since(const struct pmu_contention *start, const char *root)
{
    struct pmu_contention now = pmu_contention_read(root);
    pmu_contention_subtract(&now, start);
    return now;
}
