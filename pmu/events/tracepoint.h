/* The scheduler's tracepoint for wake-ups, which only tracefs can name. */
#pragma once

#include <stdint.h>

struct pmu_waking {
    const char *problem; /* why it cannot be had, or NULL */
    uint64_t id;
    uint16_t tid_offset; /* of the woken thread, in a sample's raw data */
};

struct pmu_waking pmu_waking_find(void);
