/*
 * One CPU's counters, as Intel's architectural PMU and AMD's core PMU have them. They are brought
 * up to date only when asked, and tell how far the CPU may run before one overflows.
 */
#pragma once

#include "settings.h"

enum {
    VPMU_MOST_GENERAL = 8,
    VPMU_MOST_FIXED = 4,
    VPMU_MOST_COUNTERS = VPMU_MOST_GENERAL + VPMU_MOST_FIXED,
};

struct vpmu_counter {
    uint64_t value, select;
    uint64_t fraction; /* of an event, in VPMU_UNIT */
    uint64_t rates[2]; /* in the kernel, and in user space */
    bool interrupts;
};

struct vpmu {
    const struct vpmu_settings *settings;
    bool is_amd, is_atom;
    unsigned general, fixed;
    uint64_t largest;                                 /* value of a counter */
    struct vpmu_counter counters[VPMU_MOST_COUNTERS]; /* the fixed ones last */
    uint64_t fixed_control, global_control, global_status;
    bool in_user_space;
    int64_t interrupt_in; /* instructions, or -1 if none is due */
};

struct vpmu vpmu_counters_new(const struct vpmu_settings *settings, bool is_amd, unsigned cpu);

/* Call after a control register has changed. */
void vpmu_counters_program(struct vpmu *pmu);

void vpmu_counters_advance(struct vpmu *pmu, int64_t instructions);

/* Instructions until the next overflow or interrupt. */
int64_t vpmu_counters_leeway(const struct vpmu *pmu);
