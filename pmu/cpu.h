/* Which CPU this is, and which processors it has. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct pmu_cpu {
    char vendor[16];
    char name[64];
    char hypervisor[16];              /* "" if none shows itself */
    uint32_t family, model, stepping; /* on arm64: implementer, part, variant and revision */
    uint64_t nominal_hz;              /* the rate of reference cycles; 0 if unknown */
    unsigned general_counters, fixed_counters; /* of one thread; 0 general ones if unknown */
};

struct pmu_cpu pmu_cpu_identify(void);

/* An arm64 CPU, by its main id register. */
struct pmu_cpu pmu_cpu_of_midr(uint64_t midr);

/* The numbers in a list such as "0-3,8", as an array of int. */
GArray *pmu_cpu_list_parse(const char *list);

/* In rising order, and never empty. */
GArray *pmu_online_cpus(void);

/* Likewise those that are online or may come online. */
GArray *pmu_expected_cpus(void);

bool pmu_cpu_list_has(const GArray *cpus, int cpu);
