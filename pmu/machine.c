#include "pmu/machine.h"

#include <linux/perf_event.h>
#include <stdlib.h>

#include "pmu/settings.h"

static int compare_types(const void *left, const void *right)
{
    uint32_t a = ((const struct pmu_core *)left)->type;
    uint32_t b = ((const struct pmu_core *)right)->type;
    return (a > b) - (a < b);
}

struct pmu_machine pmu_machine_read(const char *sysfs, const struct pmu_cpu *cpu)
{
    struct pmu_machine machine = {
        .cpu = *cpu,
        .sysfs = sysfs,
        .nmi_watchdog = pmu_setting_number("/proc/sys/kernel/nmi_watchdog", 0) != 0,
        .max_sample_rate = (uint64_t)pmu_setting_number(SETTING_MAX_SAMPLE_RATE, 0),
    };
    g_autoptr(GDir) devices = g_dir_open(sysfs, 0, NULL);
    for (const char *name; devices && (name = g_dir_read_name(devices));) {
        /* Core PMUs list their `cpus`; the others have a `cpumask` or neither. */
        g_autofree char *cpus_path = g_build_filename(sysfs, name, "cpus", NULL);
        g_autofree char *type_path = g_build_filename(sysfs, name, "type", NULL);
        g_autofree char *cpus = pmu_setting_text(cpus_path);
        if ((!cpus && !g_str_equal(name, "cpu")) || machine.core_count == PMU_MAX_CORE_TYPES)
            continue;

        struct pmu_core *core = &machine.cores[machine.core_count++];
        core->type = (uint32_t)pmu_setting_number(type_path, PERF_TYPE_RAW);
        g_strlcpy(core->name, name, sizeof(core->name));
        g_strlcpy(core->cpus, cpus ? cpus : "", sizeof(core->cpus));
    }
    qsort(machine.cores, machine.core_count, sizeof(*machine.cores), compare_types);
    return machine;
}

unsigned pmu_machine_core_of(const struct pmu_machine *machine, int cpu)
{
    for (unsigned core = 1; core < machine->core_count; core++) {
        g_autoptr(GArray) cpus = pmu_cpu_list_parse(machine->cores[core].cpus);
        if (pmu_cpu_list_has(cpus, cpu))
            return core;
    }
    return 0;
}

unsigned pmu_machine_core_with_type(const struct pmu_machine *machine, uint32_t type)
{
    for (unsigned core = 1; core < machine->core_count; core++)
        if (machine->cores[core].type == type)
            return core;
    return 0;
}

bool pmu_machine_is_core_event(const struct pmu_machine *machine,
                               const struct pmu_encoding *encoding)
{
    bool found = pmu_encoding_is_generic(encoding) || encoding->type == PERF_TYPE_RAW;
    for (unsigned core = 0; core < machine->core_count; core++)
        found |= machine->cores[core].type == encoding->type;
    return found;
}
