/* The names that mean the same on every CPU, and the vendors' and Windows' names for them. */
#pragma once

#include <glib.h>

#include "pmu/events/event.h"

struct pmu_portable {
    const char *name;
    const char *aliases; /* between spaces */
    enum pmu_role role;
    uint32_t type;
    uint64_t config;
    const char *meaning;
};

/* Ends with an entry that has no name. */
extern const struct pmu_portable pmu_portables[];

/* In any letter case, and with ':' for the '.' of Intel's names. NULL if it is none of them. */
const struct pmu_portable *pmu_portable_find(const char *name);

const struct pmu_portable *pmu_portable_encoded(const struct pmu_encoding *encoding);

/* Adds copies of all names and aliases. */
void pmu_portable_list_names(GPtrArray *names);
