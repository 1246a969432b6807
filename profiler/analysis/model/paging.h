/* Page faults. */
#pragma once

#include "profiler/trace/meta.h"

/* A major page fault. */
struct fault {
    uint64_t time, duration; /* the latter may be NO_TIME */
    uint64_t address, file_offset, file_key;
    const char *file; /* NULL for swap, or if unknown */
    const char *process_name;
    uint32_t thread, stack, bytes;
    uint16_t cpu;
};

struct paging {
    GArray *faults;
    struct meta_faults fault_totals;
};
