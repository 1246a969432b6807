#include "registers.h"

#include <stddef.h>

#define AMD_LEGACY_SELECTS 0xc0010000
#define AMD_LEGACY_COUNTERS 0xc0010004
#define AMD_PAIRS 0xc0010200 /* a select, and then its counter */
#define AMD_GLOBAL_STATUS 0xc0000300
#define AMD_GLOBAL_CONTROL 0xc0000301
#define AMD_GLOBAL_CLEAR 0xc0000302

enum {
    AMD_LEGACY_COUNT = 4,
    INTEL_COUNTERS = 0xc1,
    INTEL_SELECTS = 0x186,
    INTEL_FIXED_COUNTERS = 0x309,
    INTEL_CAPABILITIES = 0x345,
    INTEL_FIXED_CONTROL = 0x38d,
    INTEL_GLOBAL_STATUS = 0x38e,
    INTEL_GLOBAL_CONTROL = 0x38f,
    INTEL_GLOBAL_CLEAR = 0x390,
    INTEL_FULL_COUNTERS = 0x4c1,
    RDPMC_METRICS = 1 << 29,
    RDPMC_FIXED = 1 << 30,
};

static bool has_metrics(const struct vpmu *pmu)
{
    return pmu->fixed == VPMU_MOST_FIXED;
}

static void amend_for_intel(const struct vpmu *pmu, uint32_t number, uint32_t subleaf,
                            struct vpmu_leaf *leaf)
{
    const struct vpmu_settings *settings = pmu->settings;
    bool lists_fixed = settings->version >= 5;
    if (number == 1 && settings->full_writes)
        leaf->ecx |= 1 << 15; /* there is a register of capabilities */
    else if (number == 7 && subleaf == 0 && settings->atoms)
        leaf->edx |= 1 << 15; /* hybrid */
    else if (number == 0xa)
        *leaf = (struct vpmu_leaf){.eax = settings->version | settings->general << 8 |
                                          settings->width << 16 | (lists_fixed ? 8U : 7U) << 24,
                                   .ecx = lists_fixed ? (1U << settings->fixed) - 1 : 0,
                                   .edx = settings->fixed | settings->width << 5};
    else if (number == 0x1a && settings->atoms)
        leaf->eax = (pmu->is_atom ? 0x20U : 0x40U) << 24 | 1;
}

void vpmu_registers_amend_cpuid(const struct vpmu *pmu, uint32_t number, uint32_t subleaf,
                                struct vpmu_leaf *leaf)
{
    if (!pmu->is_amd)
        amend_for_intel(pmu, number, subleaf, leaf);
    else if (number == 0x80000001 && pmu->general > AMD_LEGACY_COUNT)
        leaf->ecx |= 1 << 23; /* the pairs of registers */
    else if (number == 0x80000022 && pmu->settings->version >= 2)
        *leaf = (struct vpmu_leaf){.eax = 1, .ebx = pmu->general};
}

static uint64_t *counter_at(struct vpmu *pmu, uint32_t address)
{
    uint32_t index = VPMU_MOST_COUNTERS;
    if (pmu->is_amd && address - AMD_LEGACY_COUNTERS < AMD_LEGACY_COUNT)
        index = address - AMD_LEGACY_COUNTERS;
    else if (pmu->is_amd && address - AMD_PAIRS < 2 * pmu->general && address % 2 == 1)
        index = (address - AMD_PAIRS) / 2;
    else if (!pmu->is_amd && address - INTEL_COUNTERS < pmu->general)
        index = address - INTEL_COUNTERS;
    else if (pmu->settings->full_writes && address - INTEL_FULL_COUNTERS < pmu->general)
        index = address - INTEL_FULL_COUNTERS;
    else if (address - INTEL_FIXED_COUNTERS < pmu->fixed)
        index = VPMU_MOST_GENERAL + address - INTEL_FIXED_COUNTERS;
    return index < VPMU_MOST_COUNTERS ? &pmu->counters[index].value : NULL;
}

static uint64_t *amd_control_at(struct vpmu *pmu, uint32_t address)
{
    if (address - AMD_LEGACY_SELECTS < AMD_LEGACY_COUNT)
        return &pmu->counters[address - AMD_LEGACY_SELECTS].select;
    if (address - AMD_PAIRS < 2 * pmu->general && address % 2 == 0)
        return &pmu->counters[(address - AMD_PAIRS) / 2].select;
    return address == AMD_GLOBAL_CONTROL && pmu->settings->version >= 2 ? &pmu->global_control
                                                                        : NULL;
}

static uint64_t *control_at(struct vpmu *pmu, uint32_t address)
{
    if (pmu->is_amd)
        return amd_control_at(pmu, address);
    if (address - INTEL_SELECTS < pmu->general)
        return &pmu->counters[address - INTEL_SELECTS].select;
    if (address == INTEL_FIXED_CONTROL)
        return &pmu->fixed_control;
    return address == INTEL_GLOBAL_CONTROL ? &pmu->global_control : NULL;
}

bool vpmu_registers_read(struct vpmu *pmu, uint32_t address, uint64_t *value)
{
    const uint64_t *place = counter_at(pmu, address);
    place = place ? place : control_at(pmu, address);
    if (place)
        *value = *place;
    else if (address == (pmu->is_amd ? AMD_GLOBAL_STATUS : INTEL_GLOBAL_STATUS))
        *value = pmu->global_status;
    else if (address == INTEL_CAPABILITIES)
        *value = (pmu->settings->full_writes ? 1 << 13 : 0) | (has_metrics(pmu) ? 1 << 15 : 0);
    else
        return false;
    return true;
}

bool vpmu_registers_write(struct vpmu *pmu, uint32_t address, uint64_t value)
{
    uint64_t *counter = counter_at(pmu, address);
    uint64_t *control = control_at(pmu, address);
    if (counter) {
        bool extends_bit_31 = address - INTEL_COUNTERS < pmu->general;
        *counter = (extends_bit_31 ? (uint64_t)(int32_t)value : value) & pmu->largest;
    } else if (control) {
        *control = value;
        vpmu_counters_program(pmu);
    } else if (address == (pmu->is_amd ? AMD_GLOBAL_CLEAR : INTEL_GLOBAL_CLEAR)) {
        pmu->global_status &= ~value;
    } else {
        return false;
    }
    return true;
}

bool vpmu_registers_read_counter(const struct vpmu *pmu, uint32_t index, uint64_t *value)
{
    if (index < pmu->general)
        *value = pmu->counters[index].value;
    else if (index - RDPMC_FIXED < pmu->fixed)
        *value = pmu->counters[VPMU_MOST_GENERAL + index - RDPMC_FIXED].value;
    else if (index == RDPMC_METRICS && has_metrics(pmu))
        *value = vpmu_settings_metrics(pmu->settings);
    else
        return false;
    return true;
}
