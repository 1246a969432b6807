/*
 * What kind of PMU is emulated, and at which rates its events happen.
 *
 * Only instructions are real. Every other event is a constant times them.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Rates are events in this many instructions. */
#define VPMU_UNIT UINT64_C(1000000)

struct vpmu_settings {
    uint32_t version; /* 0: no PMU. Intel: 2 to 5. AMD: 1, or 2 with global control */
    uint32_t general, fixed, width;
    uint32_t full_writes; /* Intel's aliases that write a general counter's whole width */
    uint32_t atoms;       /* a mask of the CPUs that are E-cores, which makes it a hybrid */
    uint32_t dead_fixed;  /* a mask of the fixed counters that never advance */
    uint32_t skid;        /* instructions between an overflow and its interrupt */
    uint32_t cpi;         /* cycles in 1,000 instructions; an E-core takes half as many */
    uint32_t ref_cpi;     /* likewise for reference cycles. It must fit the emulator's clock */
    uint32_t bus_ratio;   /* reference cycles in 1,000 of Intel's event 0x13c */
    uint32_t retiring, bad_speculation, frontend; /* of 1,000 slots; the back end has the rest */
};

/* From NAME=NUMBER,... False for a name or a size that it does not have. */
bool vpmu_settings_parse(const char *text, struct vpmu_settings *settings);

/* `select` is the value of a counter's control register. 0 for an event that is not modelled. */
uint64_t vpmu_settings_rate(const struct vpmu_settings *settings, bool is_amd, bool is_atom,
                            uint64_t select);

/* Intel's PERF_METRICS: a byte for each share of the slots. */
uint64_t vpmu_settings_metrics(const struct vpmu_settings *settings);
