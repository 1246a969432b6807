/* The time for which CPUs were not idle. It stands in for the task clock of the whole system. */
#pragma once

#include "pmu/machine.h"

/* Starts zeroed. */
struct pmu_busy_time {
    GArray *idle; /* at the last reading */
    uint64_t read_at;
    int64_t sum;                         /* which the coarse ticks of /proc/stat can move back */
    uint64_t total;                      /* the highest that it has been */
    int64_t by_core[PMU_MAX_CORE_TYPES]; /* like `sum` */
};

/* Adds the time since the last call, on the CPUs that were online at both. The first only starts.
 */
uint64_t pmu_busy_time_read(struct pmu_busy_time *busy, const struct pmu_machine *machine);
void pmu_busy_time_clear(struct pmu_busy_time *busy);
