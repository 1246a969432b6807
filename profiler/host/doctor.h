/*
 * What works on this machine, found by trying. A known loop runs under each of the three main
 * counters in each mode, since a counter can work in one mode and be dead in the next.
 */
#pragma once

#include "pmu/backend.h"
#include "pmu/refusal.h"
#include "profiler/analysis/findings/assessment.h"
#include "profiler/analysis/query/table.h"

typedef struct checkup {
    const struct pmu_backend *backend;
    struct pmu_circumstances circumstances;
    char *kernel;
    bool permitted, kernel_permitted;
    /* -1 if unreadable or unlimited */
    int64_t max_sample_rate, mlock_kb, locked_memory_kb, open_files;
    Table *tests;
    Assessment *assessment;
} Checkup;

Checkup *doctor_examine(const struct pmu_backend *backend);
void doctor_checkup_free(Checkup *checkup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkup, doctor_checkup_free)
