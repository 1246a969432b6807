#include "profiler/record/source/local_facts.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "pmu/events/generation.h"
#include "pmu/refusal.h"

static struct meta_machine describe_machine(const struct pmu_cpu *cpu)
{
    struct utsname system;
    uname(&system);
    const struct pmu_generation *generation = pmu_generation_of(cpu);
    return (struct meta_machine){.host = g_intern_string(system.nodename),
                                 .kernel = g_intern_string(system.release),
                                 .architecture = g_intern_string(system.machine),
                                 .vendor = cpu->vendor,
                                 .cpu = cpu->name,
                                 .hypervisor = cpu->hypervisor,
                                 .family = cpu->family,
                                 .model = cpu->model,
                                 .stepping = cpu->stepping,
                                 .cpu_count = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN),
                                 .generation = generation ? generation->name : "",
                                 .nominal_hz = cpu->nominal_hz};
}

struct event_source_facts local_facts_of(const PmuPlan *plan)
{
    struct meta_machine machine = describe_machine(&plan->backend->machine.cpu);
    return (struct event_source_facts){
        .world = &world_live,
        .abilities = {.cpu_time = true,
                      .stack_roots = true,
                      .names = true,
                      .task_ends = true,
                      .kernel = plan->kernel_permitted,
                      .waits = plan->waits,
                      .wakers = plan->waits && !plan->waking.problem,
                      .faults = plan->faults},
        .is_polled = plan->backend->is_ptrace,
        .machine = machine,
        .cpu_limit = machine.cpu_count,
        .page_size = (uint32_t)getpagesize(),
        .memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize(),
        .paranoid = pmu_circumstances_now().paranoid,
    };
}
