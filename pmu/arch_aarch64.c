#include "pmu/arch.h"

#include <sys/syscall.h>

#include "pmu/cpu.h"
#include "pmu/settings.h"

enum {
    DWARF_X8 = 8
};

const struct pmu_arch pmu_arch = {
    .register_mask = (UINT64_C(1) << 33) - 1,
    .register_count = 33,
    .stack_pointer = 31,
    .arguments = {0, 1, 2},
    .dwarf_number = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                     17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
};

bool pmu_arch_is_leaving(const uint64_t *registers)
{
    uint64_t call = registers[DWARF_X8];
    return call == SYS_exit || call == SYS_exit_group || call == SYS_execve || call == SYS_execveat;
}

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

void pmu_arch_identify(struct pmu_cpu *cpu)
{
    enum {
        IMPLEMENTER_ARM = 0x41
    };
    uint64_t midr = (uint64_t)pmu_setting_number(
        "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", 0);
    cpu->family = midr >> 24 & 0xFF;
    cpu->model = midr >> 4 & 0xFFF;
    cpu->stepping = (midr >> 16 & 0xF0) | (midr & 0xF);

    const char *name = cpu->family == IMPLEMENTER_ARM ? arm_part_name(cpu->model) : NULL;
    g_strlcpy(cpu->vendor, "ARM", sizeof(cpu->vendor)); /* all share its common events */
    cpu->fixed_counters = 1;
    cpu->general_counters = name ? 6 : 0; /* user space cannot ask */
    if (name)
        g_snprintf(cpu->name, sizeof(cpu->name), "Arm %s", name);
    else
        g_snprintf(cpu->name, sizeof(cpu->name), "arm64 implementer 0x%02x part 0x%03x",
                   cpu->family, cpu->model);
}

void pmu_arch_run_instructions(uint64_t count)
{
    __asm__ volatile("1: subs %0, %0, 2; b.ne 1b" : "+r"(count) : : "cc");
}
