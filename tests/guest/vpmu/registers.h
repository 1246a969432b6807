/* How a guest finds and programs the counters: CPUID, model-specific registers, and RDPMC. */
#pragma once

#include "counters.h"

struct vpmu_leaf {
    uint32_t eax, ebx, ecx, edx;
};

void vpmu_registers_amend_cpuid(const struct vpmu *pmu, uint32_t number, uint32_t subleaf,
                                struct vpmu_leaf *leaf);

/* Each is false for a register that is not the PMU's. */
bool vpmu_registers_read(struct vpmu *pmu, uint32_t address, uint64_t *value);
bool vpmu_registers_write(struct vpmu *pmu, uint32_t address, uint64_t value);
bool vpmu_registers_read_counter(const struct vpmu *pmu, uint32_t index, uint64_t *value);
