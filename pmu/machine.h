/*
 * A machine's performance-monitoring units, as sysfs shows them.
 *
 * Most CPUs have one core PMU, a virtual machine often none, and a hybrid CPU one for each type of
 * core. That a PMU is listed does not prove that it counts.
 */
#pragma once

#include "pmu/cpu.h"
#include "pmu/events/event.h"

#define PMU_SYSFS "/sys/bus/event_source/devices"

struct pmu_core {
    char name[64];
    uint32_t type;
    char cpus[256]; /* a CPU list, or "" for all */
};

struct pmu_machine {
    struct pmu_cpu cpu;
    const char *sysfs;
    const char *libpfm_pmu; /* whose event names apply, or NULL for those of the real CPU */
    struct pmu_core cores[PMU_MAX_CORE_TYPES];
    unsigned core_count;
    bool nmi_watchdog; /* it keeps a cycle counter for itself */
    uint64_t
        max_sample_rate; /* a second, above which the kernel throttles an event; 0 if unknown */
};

/* `sysfs` must outlive the result. */
struct pmu_machine pmu_machine_read(const char *sysfs, const struct pmu_cpu *cpu);

/* The index of the core PMU that serves this CPU. */
unsigned pmu_machine_core_of(const struct pmu_machine *machine, int cpu);

/* The index of the core PMU with this perf_event type, or else 0. */
unsigned pmu_machine_core_with_type(const struct pmu_machine *machine, uint32_t type);

/* Whether the event needs one of a core's counters. */
bool pmu_machine_is_core_event(const struct pmu_machine *machine,
                               const struct pmu_encoding *encoding);

static inline bool pmu_machine_is_hybrid(const struct pmu_machine *machine)
{
    return machine->core_count > 1;
}

/* A bit for each type of core. A machine without a PMU has one type. */
static inline unsigned pmu_machine_core_types(const struct pmu_machine *machine)
{
    return (1U << MAX(machine->core_count, 1)) - 1;
}

/* The kernel translates these for the CPU. */
static inline bool pmu_encoding_is_generic(const struct pmu_encoding *encoding)
{
    return encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_HW_CACHE;
}
