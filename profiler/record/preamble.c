#include "profiler/record/preamble.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "config.h"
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
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();

    etl_write_cpu_config(
        writer, &(struct etl_cpu_config){megahertz(cpu), cpu_count, (uint32_t)(memory >> 20),
                                         (uint32_t)getpagesize(), system.nodename});
    meta_write(writer, 0,
               &(struct meta){META_MACHINE, .machine = {.host = system.nodename,
                                                        .kernel = system.release,
                                                        .architecture = system.machine,
                                                        .vendor = cpu->vendor,
                                                        .cpu = cpu->name,
                                                        .hypervisor = cpu->hypervisor,
                                                        .family = cpu->family,
                                                        .model = cpu->model,
                                                        .stepping = cpu->stepping,
                                                        .cpu_count = cpu_count}});
}

static void write_recording(EtlWriter *writer, const struct recorder_options *options,
                            const struct pmu_sampler_facts *facts)
{
    const struct pmu_sampler_options *sampling = options->sampling;
    struct meta_recording recording = {
        .command = options->command_line,
        .backend = sampling->backend->name,
        .pid = (uint32_t)sampling->pid,
        .simulated = sampling->backend->simulated,
        .kernel_sampled = facts->kernel_sampled,
        .paranoid = pmu_circumstances_now().paranoid,
        .stack_bytes = sampling->stacks ? PMU_STACK_BYTES : 0,
        .ring_bytes = (uint32_t)facts->ring_bytes,
        .wanted_ring_bytes = (uint32_t)facts->wanted_ring_bytes,
    };
    meta_write(writer, 0, &(struct meta){META_RECORDING, .recording = recording});
}

EtlWriter *preamble_write(const struct recorder_options *options,
                          const struct pmu_sampler_facts *facts, int fd, uint64_t now,
                          GError **error)
{
    uint64_t unix_ns = (uint64_t)g_get_real_time() * 1000;
    struct pmu_cpu cpu = pmu_cpu_identify();
    struct etl_writer_options file = {.compress = options->compress,
                                      .cpu_count = facts->cpu_limit,
                                      .cpu_mhz = megahertz(&cpu),
                                      .start_ticks = now,
                                      .start_unix_ns = unix_ns};
    EtlWriter *writer = etl_writer_new(fd, &file, error);
    if (!writer)
        return NULL;

    meta_write(writer, 0,
               &(struct meta){META_FORMAT, .format = {META_FORMAT_VERSION, PACKAGE_STRING}});
    write_machine(writer, &cpu, facts->cpu_count);
    write_recording(writer, options, facts);
    etl_write_image(writer, ETL_HOOK_IMAGE_DC_START, 0,
                    &(struct etl_image){KERNEL_BASE, UINT64_MAX - KERNEL_BASE, 0, "[kernel]"});
    return writer;
}
