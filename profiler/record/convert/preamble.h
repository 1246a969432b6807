/* The start of a trace: its format, the machine, and what is recorded how. */
#pragma once

#include "pmu/sampler.h"
#include "profiler/record/delay.h"
#include "profiler/trace/etl_writer.h"

struct preamble {
    const PmuPlan *plan;
    const char *command_line;
    struct pmu_target target;
    bool compress;
    struct delay_outcome delay; /* all 0 without one */
};

/* `facts` is NULL where nothing is sampled. */
EtlWriter *preamble_write(const struct preamble *preamble, const struct pmu_sampler_facts *facts,
                          int fd, GError **error);
