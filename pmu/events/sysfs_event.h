/* Events as the kernel describes them in sysfs, which needs no table for the CPU. */
#pragma once

#include "pmu/machine.h"

/* The inside of `pmu/terms/`: fields with values, such as event=0x3c, and named events. */
bool sysfs_event_encode(const struct pmu_machine *machine, const char *pmu, const char *terms,
                        struct pmu_event *event, GError **error);

bool sysfs_event_exists(const struct pmu_machine *machine, const char *pmu, const char *name);

/* The raw code that the running kernel gives a role on one type of core. False if it names none. */
bool sysfs_event_of_role(const struct pmu_machine *machine, unsigned core, enum pmu_role role,
                         uint64_t *config);

/* How many of its unit one count of a named event stands for. */
double sysfs_event_scale(const struct pmu_machine *machine, const char *pmu, const char *name);

/* Adds copies of the names of the core PMUs' events. */
void sysfs_event_list_names(const struct pmu_machine *machine, GPtrArray *names);
