/* Asks the kernel what it would accept. */
#include "pmu/events/core_encoding.h"
#include "pmu/planning/plan_parts.h"

enum {
    MOST_TRIED = PMU_MAX_EVENTS + 1
};

int pmu_plan_try(const PmuPlan *plan, const struct perf_event_attr *attrs, size_t count)
{
    struct pmu_counter counters[MOST_TRIED] = {0};
    int failure = 0;
    for (size_t i = 0; i < count && !failure; i++) {
        /* arm64 leaves a leader out of its check unless an exec would start it. */
        struct perf_event_attr attr = attrs[i];
        attr.disabled = attr.enable_on_exec = i == 0;
        attr.pinned = 0;
        failure =
            pmu_counter_open(&counters[i], plan->backend, &attr,
                             (struct pmu_scope){0, -1, i ? counters : NULL, plan->any_stacks});
    }
    for (size_t i = count; i-- > 0;) /* without their leader, the members would start */
        pmu_counter_close(&counters[i]);
    return failure;
}

int pmu_plan_try_set(const PmuPlan *plan, pmu_event_set events, unsigned core, bool with_watchdog)
{
    struct perf_event_attr attrs[MOST_TRIED];
    size_t count = 0;
    for (size_t i = 0; i < plan->count; i++)
        count += events >> i & 1 && pmu_plan_attr(plan, i, core, PMU_START_AT_EXEC, &attrs[count]);

    if (with_watchdog && plan->backend->machine.nmi_watchdog) {
        struct pmu_encoding cycles =
            pmu_core_encoding(&plan->backend->machine, core,
                              (struct pmu_encoding){PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES});
        attrs[count] = pmu_plan_software_attr(plan, cycles.config, PMU_START_AT_EXEC);
        attrs[count++].type = cycles.type;
    }
    return pmu_plan_try(plan, attrs, count);
}
