#include "profiler/record/convert/preamble.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "config.h"
#include "pmu/generation.h"
#include "pmu/refusal.h"
#include "profiler/trace/kernel_records.h"
#include "profiler/trace/meta.h"

static uint32_t megahertz(const struct pmu_cpu *cpu)
{
    return (uint32_t)((cpu->nominal_hz + 500000) / 1000000);
}

static void write_machine(EtlWriter *writer, const struct pmu_cpu *cpu, uint32_t cpu_count)
{
    struct utsname system;
    uname(&system);
    const struct pmu_generation *generation = pmu_generation_of(cpu);
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();

    etl_write_cpu_config(
        writer, &(struct etl_cpu_config){megahertz(cpu), cpu_count, (uint32_t)(memory >> 20),
                                         (uint32_t)getpagesize(), system.nodename});
    meta_write(
        writer, 0,
        &(struct meta){META_MACHINE, .machine = {.host = system.nodename,
                                                 .kernel = system.release,
                                                 .architecture = system.machine,
                                                 .vendor = cpu->vendor,
                                                 .cpu = cpu->name,
                                                 .hypervisor = cpu->hypervisor,
                                                 .family = cpu->family,
                                                 .model = cpu->model,
                                                 .stepping = cpu->stepping,
                                                 .cpu_count = cpu_count,
                                                 .generation = generation ? generation->name : "",
                                                 .nominal_hz = cpu->nominal_hz}});
}

static void write_recording(EtlWriter *writer, const struct preamble *preamble,
                            const struct pmu_sampler_facts *facts)
{
    const PmuPlan *plan = preamble->plan;
    struct meta_recording recording = {
        .command = preamble->command_line,
        .backend = plan->backend->name,
        .pid = (uint32_t)preamble->target.child,
        .attached = preamble->target.kind != PMU_TARGET_CHILD,
        .system_wide = preamble->target.kind == PMU_TARGET_SYSTEM,
        .simulated = plan->backend->simulated,
        .kernel_sampled = plan->kernel_permitted,
        .paranoid = pmu_circumstances_now().paranoid,
        .stack_bytes = plan->any_stacks ? PMU_STACK_BYTES : 0,
        .ring_bytes = (uint32_t)facts->ring_bytes,
        .wanted_ring_bytes = (uint32_t)facts->wanted_ring_bytes,
        .own_periods = facts->own_periods,
        .counting_only = plan->timer_period_ns == 0,
        .waits = plan->waits,
        .faults = plan->faults,
        .no_wakers = plan->waking.problem,
        .delay = preamble->delay.passed_ns,
        .delay_was_cut = preamble->delay.was_cut,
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
    };
    meta_write(writer, 0, &(struct meta){META_COUNTER, .counter = counter});
}

EtlWriter *preamble_write(const struct preamble *preamble, const struct pmu_sampler_facts *facts,
                          int fd, GError **error)
{
    const PmuPlan *plan = preamble->plan;
    const struct pmu_cpu *cpu = &plan->backend->machine.cpu;
    uint32_t online = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
    const struct pmu_sampler_facts unsampled = {.cpu_limit = online, .cpu_count = online};
    if (!facts)
        facts = &unsampled;

    struct etl_writer_options file = {.compress = preamble->compress,
                                      .switches = plan->waits,
                                      .faults = plan->faults,
                                      .cpu_count = facts->cpu_limit,
                                      .cpu_mhz = megahertz(cpu),
                                      .start_ticks = pmu_now(),
                                      .start_unix_ns = (uint64_t)g_get_real_time() * 1000};
    for (size_t i = 0; i < plan->count; i++)
        file.counter_samples |= plan->events[i].event.period && !plan->events[i].problem;
    EtlWriter *writer = etl_writer_new(fd, &file, error);
    if (!writer)
        return NULL;

    meta_write(writer, 0,
               &(struct meta){META_FORMAT, .format = {META_FORMAT_NEWEST, PACKAGE_STRING}});
    write_machine(writer, cpu, facts->cpu_count);
    write_recording(writer, preamble, facts);
    for (uint32_t i = 0; i < plan->count; i++)
        write_counter(writer, &plan->events[i], i);
    return writer;
}
