/*
 * What differs between CPU generations: how each role is encoded, what it really counts, and which
 * events have a fixed counter. Used to explain and to compare, never to switch a counter off.
 */
#pragma once

#include "pmu/cpu.h"
#include "pmu/events/event.h"

enum pmu_vendor {
    PMU_VENDOR_OTHER,
    PMU_VENDOR_INTEL,
    PMU_VENDOR_AMD,
    PMU_VENDOR_ARM,
};

struct pmu_generation {
    const char *name;
    const char *libpfm_pmu;
    enum pmu_vendor vendor;
    uint8_t family;
    uint8_t models[10];    /* Intel: a list. AMD: pairs of first and last */
    const char *bus_clock; /* the unit of Intel's event 0x13c */
};

/* The x86 generations, oldest first for each vendor, and then one without a name. */
extern const struct pmu_generation pmu_generations[];

/* By its name or libpfm4's, in any case and with any punctuation. NULL if unknown. */
const struct pmu_generation *pmu_generation_named(const char *name);
const struct pmu_generation *pmu_generation_of(const struct pmu_cpu *cpu);

/* A CPU of that generation. */
struct pmu_cpu pmu_generation_example(const struct pmu_generation *generation);

enum pmu_vendor pmu_vendor_of(const struct pmu_cpu *cpu);

/* The operations that an AMD core dispatches in a cycle, if it can tell what became of them. Else
 * 0. */
unsigned pmu_amd_slots(const struct pmu_cpu *cpu);

/* The raw code that Linux 6.12 gives a role. False if the generation has no such event. */
bool pmu_generation_code(const struct pmu_generation *generation, enum pmu_role role,
                         uint64_t *config);

/* What the encoding counts on this CPU, as opposed to the role that the user gave it. */
enum pmu_role pmu_natural_role(const struct pmu_cpu *cpu, const struct pmu_encoding *encoding);

/* The fixed counter that can take the event, or -1. */
int pmu_fixed_counter(const struct pmu_cpu *cpu, const struct pmu_encoding *encoding);

/* Intel's topdown events that are read from a register of their own, and need no counter. */
bool pmu_is_topdown_metric(const struct pmu_cpu *cpu, const struct pmu_encoding *encoding);

/* What the event counts on this CPU. Equal text on two CPUs means that the counts compare. */
char *pmu_meaning(const struct pmu_cpu *cpu, const struct pmu_event *event);
