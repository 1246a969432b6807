#include "profiler/record/convert/preamble.h"

#include "config.h"
#include "profiler/trace/kernel_records.h"

static void write_machine(EtlWriter *writer, const struct event_source_facts *facts)
{
    etl_write_cpu_config(writer, &(struct etl_cpu_config){preamble_megahertz(facts),
                                                          facts->machine.cpu_count,
                                                          (uint32_t)(facts->memory_bytes >> 20),
                                                          facts->page_size, facts->machine.host});
    meta_write(writer, 0, &(struct meta){META_MACHINE, .machine = facts->machine});
}

static void write_recording(EtlWriter *writer, const struct preamble *preamble,
                            const struct event_source_facts *facts)
{
    const PmuPlan *plan = preamble->plan;
    struct meta_recording recording = {
        .command = preamble->command_line,
        .backend = plan->backend->name,
        .pid = (uint32_t)preamble->target.child,
        .attached = preamble->target.kind != PMU_TARGET_CHILD,
        .system_wide = preamble->target.kind == PMU_TARGET_SYSTEM,
        .timers_on_cpus = preamble->target.kind >= PMU_TARGET_CGROUP,
        .simulated = plan->backend->simulated,
        .kernel_sampled = plan->kernel_permitted,
        .paranoid = facts->paranoid,
        .stack_bytes = plan->any_stacks ? EVENT_MOST_STACK_BYTES : 0,
        .ring_bytes = (uint32_t)facts->ring_bytes,
        .wanted_ring_bytes = (uint32_t)facts->wanted_ring_bytes,
        .counting_only = plan->timer_period_ns == 0 && !facts->abilities.no_readings,
        .waits = plan->waits,
        .faults = plan->faults,
        .no_wakers = plan->waking.problem,
        .delay = preamble->delay_ns,
        .delay_was_cut = preamble->delay_was_cut,
        .by_ptrace = plan->backend->is_ptrace,
        .refusal = plan->refusal,
        .enabling = plan->enabling,
    };
    meta_write(writer, 0, &(struct meta){META_RECORDING, .recording = recording});
}

static void write_counter(EtlWriter *writer, const struct pmu_planned *planned, uint32_t index)
{
    const struct pmu_event *event = &planned->event;
    struct meta_counter counter = {
        .name = event->name,
        .role = pmu_role_name(event->role),
        .meaning = planned->meaning,
        .problem = planned->problem,
        .type = event->encoding.type,
        .config = event->encoding.config,
        .user = event->user,
        .kernel = event->kernel,
        .source = event->period && !planned->problem ? FIRST_COUNTER_SOURCE + index : 0,
        .takes_turns = planned->takes_turns,
        .one_core_type = event->one_core_type,
        .fixed_counter = planned->fixed_counter,
        .core_types = event->one_core_type ? planned->core_types : 0,
        .slot_part = event->slot_part,
        .slots_each = event->slots_each,
    };
    meta_write(writer, 0, &(struct meta){META_COUNTER, .counter = counter});
}

void preamble_write_format(EtlWriter *writer, enum meta_format_version version)
{
    meta_write(writer, 0, &(struct meta){META_FORMAT, .format = {version, PACKAGE_STRING}});
}

void preamble_write(EtlWriter *writer, const struct preamble *preamble,
                    const struct event_source_facts *facts)
{
    preamble_write_format(writer, facts->origin.recorder ? META_FORMAT_PERIODS_AND_INTERPRETERS
                                                         : META_FORMAT_FIRST);
    write_machine(writer, facts);
    write_recording(writer, preamble, facts);
    meta_write(writer, 0, &(struct meta){META_ABILITIES, .abilities = facts->abilities});
    if (facts->origin.recorder)
        meta_write(writer, 0, &(struct meta){META_ORIGIN, .origin = facts->origin});
    for (uint32_t i = 0; i < preamble->plan->count; i++)
        write_counter(writer, &preamble->plan->events[i], i);
}
