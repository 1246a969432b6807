#include "pmu/cpu.h"

#include <stdlib.h>
#include <unistd.h>

#include "pmu/arch.h"
#include "pmu/settings.h"

enum {
    MAX_CPUS = 8192
};

static const char *arm_part_name(uint32_t part)
{
    static const struct {
        uint32_t part;
        const char *name;
    } parts[] = {
        {0xd03, "Cortex-A53"},  {0xd05, "Cortex-A55"},  {0xd07, "Cortex-A57"},
        {0xd08, "Cortex-A72"},  {0xd0b, "Cortex-A76"},  {0xd0c, "Neoverse-N1"},
        {0xd40, "Neoverse-V1"}, {0xd49, "Neoverse-N2"}, {0xd4f, "Neoverse-V2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i].part == part)
            return parts[i].name;
    return NULL;
}

struct pmu_cpu pmu_cpu_of_midr(uint64_t midr)
{
    enum {
        IMPLEMENTER_ARM = 0x41
    };
    struct pmu_cpu cpu = {0};
    cpu.family = midr >> 24 & 0xFF;
    cpu.model = midr >> 4 & 0xFFF;
    cpu.stepping = (midr >> 16 & 0xF0) | (midr & 0xF);

    const char *name = cpu.family == IMPLEMENTER_ARM ? arm_part_name(cpu.model) : NULL;
    g_strlcpy(cpu.vendor, "ARM", sizeof(cpu.vendor)); /* all share its common events */
    cpu.fixed_counters = 1;
    cpu.general_counters = name ? 6 : 0; /* user space cannot ask */
    if (name)
        g_snprintf(cpu.name, sizeof(cpu.name), "Arm %s", name);
    else
        g_snprintf(cpu.name, sizeof(cpu.name), "arm64 implementer 0x%02x part 0x%03x", cpu.family,
                   cpu.model);
    return cpu;
}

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
