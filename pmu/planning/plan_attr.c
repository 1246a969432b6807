/* A planned event, in the kernel's words. */
#include <time.h>

#include "pmu/planning/plan.h"
#include "pmu/sampling/record.h"

/* The kernel lets the stack fill a record, though the interrupt's registers come after it. */
#define PRECISE_STACK_BYTES (60 * 1024)

struct perf_event_attr pmu_plan_software_attr(const PmuPlan *plan, uint64_t config,
                                              enum pmu_start start)
{
    /* inherit_stat is left out on purpose: with it, exit records vanish unannounced. */
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .sample_type = PMU_SAMPLE_BASICS,
        .disabled = start != PMU_START_NOW,
        .enable_on_exec = start == PMU_START_AT_EXEC,
        .inherit = 1,
        .exclude_kernel = !plan->kernel_permitted,
        .exclude_hv = !plan->kernel_permitted,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

void pmu_attr_add_stacks(struct perf_event_attr *attr)
{
    attr->sample_type |= PMU_SAMPLE_STACKS;
    attr->exclude_callchain_user = 0;                      /* for the callers beyond the copy */
    attr->exclude_callchain_kernel = attr->exclude_kernel; /* or recent kernels refuse */
    attr->sample_regs_user = pmu_arch.register_mask;
    attr->sample_stack_user = EVENT_MOST_STACK_BYTES;
}

static void add_sampling(const struct pmu_event *event, struct perf_event_attr *attr)
{
    attr->sample_period = event->period;
    attr->precise_ip = event->precise & 3U;
    if (event->stacks == PMU_YES) {
        pmu_attr_add_stacks(attr);
    } else if (!event->kernel && !pmu_type_is_software(attr->type)) {
        /* The interrupt comes late, and may find the CPU in the kernel. These say who called it. */
        attr->sample_type |= PERF_SAMPLE_REGS_USER;
        attr->sample_regs_user = pmu_arch.register_mask;
    }
    /* Without this, only the address is that of the event, and SP and BP are of the interrupt. */
    if (event->precise && event->stacks == PMU_YES) {
        attr->sample_type |= PERF_SAMPLE_REGS_INTR;
        attr->sample_regs_intr = pmu_arch.register_mask;
        attr->sample_stack_user = PRECISE_STACK_BYTES;
    }
}

bool pmu_plan_attr(const PmuPlan *plan, size_t index, unsigned core, enum pmu_start start,
                   struct perf_event_attr *attr)
{
    const struct pmu_planned *planned = &plan->events[index];
    const struct pmu_encoding *encoding = &planned->on_core[core];
    if (planned->problem || !(planned->core_types >> core & 1))
        return false;

    *attr = pmu_plan_software_attr(plan, encoding->config, start);
    attr->type = encoding->type;
    attr->config1 = encoding->config1;
    attr->config2 = encoding->config2;
    attr->exclude_user = !planned->event.user;
    attr->exclude_kernel = attr->exclude_hv = !planned->event.kernel;
    attr->pinned = planned->pinned && pmu_plan_leader(plan, index, core) == index;
    if (planned->event.period)
        add_sampling(&planned->event, attr);
    return true;
}

size_t pmu_plan_leader(const PmuPlan *plan, size_t index, unsigned core)
{
    unsigned group = plan->events[index].event.group;
    for (size_t i = 0; group && i < index; i++)
        if (plan->events[i].event.group == group && !plan->events[i].problem &&
            plan->events[i].core_types >> core & 1)
            return i;
    return index;
}

bool pmu_plan_is_per_core(const PmuPlan *plan, size_t index)
{
    unsigned group = plan->events[index].event.group;
    for (size_t i = 0; i < plan->count; i++)
        if ((i == index || (group && plan->events[i].event.group == group)) &&
            !plan->events[i].problem &&
            pmu_machine_is_core_event(&plan->backend->machine, &plan->events[i].event.encoding))
            return true;
    return false;
}
