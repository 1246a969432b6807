#include "pmu/sampling/busy_time.h"

#include "pmu/backend.h"
#include "pmu/contention.h"

uint64_t pmu_busy_time_read(struct pmu_busy_time *busy, const struct pmu_machine *machine)
{
    g_autoptr(GArray) before = busy->idle;
    busy->idle = pmu_contention_idle_times();
    uint64_t now = pmu_now();
    for (guint cpu = 0; before && cpu < MIN(before->len, busy->idle->len); cpu++) {
        uint64_t from = g_array_index(before, uint64_t, cpu);
        uint64_t until = g_array_index(busy->idle, uint64_t, cpu);
        if (from == PMU_CPU_IS_OFFLINE || until == PMU_CPU_IS_OFFLINE)
            continue;
        int64_t more = (int64_t)(now - busy->read_at) - (int64_t)(until - from);
        busy->sum += more;
        busy->by_core[pmu_machine_core_of(machine, (int)cpu)] += more;
    }
    busy->read_at = now;
    busy->total = MAX(busy->total, (uint64_t)MAX(busy->sum, 0));
    return busy->total;
}

void pmu_busy_time_clear(struct pmu_busy_time *busy)
{
    g_clear_pointer(&busy->idle, g_array_unref);
    *busy = (struct pmu_busy_time){0};
}
