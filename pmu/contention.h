/* CPU time that the hypervisor or a cgroup's quota withheld. Both totals only grow. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct pmu_contention {
    uint64_t busy_ns, steal_ns; /* of the whole machine */
    uint64_t throttled_ns;      /* of our cgroup and those above it */
    uint64_t throttled_periods;
};

/* `root` is "" but in tests. What cannot be read counts as 0. */
struct pmu_contention pmu_contention_read(const char *root);

#define PMU_CPU_IS_OFFLINE UINT64_MAX

/* Of uint64_t, by CPU number: the time for which it has been idle. */
GArray *pmu_contention_idle_times(void);

void pmu_contention_subtract(struct pmu_contention *now, const struct pmu_contention *start);
struct pmu_contention pmu_contention_since(const struct pmu_contention *start, const char *root);

/* /proc/stat counts in hundredths of a second, so a few of those prove nothing. */
static inline bool pmu_steal_is_notable(uint64_t steal_ns, uint64_t busy_ns)
{
    return steal_ns >= 50000000 && steal_ns >= (steal_ns + busy_ns) / 20;
}
