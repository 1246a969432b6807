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
    .program_counter = 32,
    .arguments = {0, 1, 2},
    .dwarf_number = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                     17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
};

bool pmu_arch_is_leaving(const uint64_t *registers)
{
    uint64_t call = registers[DWARF_X8];
    return call == SYS_exit || call == SYS_exit_group || call == SYS_execve || call == SYS_execveat;
}

void pmu_arch_identify(struct pmu_cpu *cpu)
{
    *cpu = pmu_cpu_of_midr((uint64_t)pmu_setting_number(
        "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", 0));
}

void pmu_arch_run_instructions(uint64_t count)
{
    __asm__ volatile("1: subs %0, %0, 2; b.ne 1b" : "+r"(count) : : "cc");
}
