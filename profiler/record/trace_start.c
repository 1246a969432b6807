#include "profiler/record/trace_start.h"

EtlWriter *trace_start(const struct preamble *preamble, const struct event_source_facts *facts,
                       bool compress, int fd, GError **error)
{
    const PmuPlan *plan = preamble->plan;
    struct etl_writer_options file = {.compress = compress,
                                      .switches = plan->waits,
                                      .faults = plan->faults,
                                      .cpu_count = facts->cpu_limit,
                                      .cpu_mhz = preamble_megahertz(facts),
                                      .start_ticks = world_now(facts->world),
                                      .start_unix_ns =
                                          facts->world->unix_now(facts->world->context)};
    for (size_t i = 0; i < plan->count; i++)
        file.counter_samples |= plan->events[i].event.period && !plan->events[i].problem;

    EtlWriter *writer = etl_writer_new(fd, &file, error);
    if (writer)
        preamble_write(writer, preamble, facts);
    return writer;
}
