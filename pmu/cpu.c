#include "pmu/cpu.h"

#include <stdlib.h>
#include <unistd.h>

#include "pmu/arch.h"
#include "pmu/settings.h"

enum {
    MAX_CPUS = 8192
};

struct pmu_cpu pmu_cpu_identify(void)
{
    struct pmu_cpu cpu = {0};
    pmu_arch_identify(&cpu);
    return cpu;
}

GArray *pmu_cpu_list_parse(const char *list)
{
    GArray *cpus = g_array_new(false, false, sizeof(int));
    while (g_ascii_isdigit(*list)) {
        char *rest;
        long first = strtol(list, &rest, 10);
        long last = *rest == '-' ? strtol(rest + 1, &rest, 10) : first;
        for (int cpu = (int)MIN(first, MAX_CPUS); cpu <= last && cpu < MAX_CPUS; cpu++)
            g_array_append_val(cpus, cpu);
        list = rest + (*rest == ',');
    }
    return cpus;
}

GArray *pmu_online_cpus(void)
{
    g_autofree char *list = pmu_setting_text("/sys/devices/system/cpu/online");
    if (!list)
        list = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    return pmu_cpu_list_parse(list);
}

GArray *pmu_expected_cpus(void)
{
    /* Threads of a core that were turned off on purpose are many, and stay off. */
    g_autofree char *smt = pmu_setting_text("/sys/devices/system/cpu/smt/control");
    g_autofree char *list = pmu_setting_text("/sys/devices/system/cpu/present");
    return list && !(smt && g_str_has_suffix(smt, "off")) ? pmu_cpu_list_parse(list)
                                                          : pmu_online_cpus();
}

bool pmu_cpu_list_has(const GArray *cpus, int cpu)
{
    for (guint i = 0; i < cpus->len; i++)
        if (g_array_index(cpus, int, i) == cpu)
            return true;
    return false;
}
