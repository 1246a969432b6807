/* The start of a trace: its format, the machine, what is recorded how, and what it can tell. */
#pragma once

#include "pmu/planning/plan.h"
#include "pmu/target.h"
#include "profiler/record/source/event_source.h"

struct preamble {
    const PmuPlan *plan;
    const char *command_line;
    struct pmu_target target;
    uint64_t delay_ns; /* as in struct meta_recording, like the next */
    bool delay_was_cut;
};

void preamble_write(EtlWriter *writer, const struct preamble *preamble,
                    const struct event_source_facts *facts);

static inline uint32_t preamble_megahertz(const struct event_source_facts *facts)
{
    return (uint32_t)((facts->machine.nominal_hz + 500000) / 1000000);
}

/* A trace begins in the first format, and raises that before the first record that needs another.
 */
void preamble_write_format(EtlWriter *writer, enum meta_format_version version);
