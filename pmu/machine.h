/*
 * A machine's performance-monitoring units, as sysfs shows them.
 *
 * Most CPUs have one core PMU, a virtual machine often none, and a hybrid CPU one for each type of
 * core. That a PMU is listed does not prove that it counts.
 */
#pragma once

#include "pmu/cpu.h"
#include "pmu/event.h"

#define PMU_SYSFS "/sys/bus/event_source/devices"
#define PMU_MAX_CORE_TYPES 4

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
};

/* `sysfs` must outlive the result. */
struct pmu_machine pmu_machine_read(const char *sysfs, const struct pmu_cpu *cpu);

/* The index of the core PMU that serves this CPU. */
unsigned pmu_machine_core_of(const struct pmu_machine *machine, int cpu);

/* Whether the event needs one of a core's counters. */
bool pmu_machine_is_core_event(const struct pmu_machine *machine,
                               const struct pmu_encoding *encoding);

/* The event's encoding for one core PMU. False if it belongs to another. */
bool pmu_machine_bind(const struct pmu_machine *machine, unsigned core,
                      const struct pmu_event *event, struct pmu_encoding *encoding);
