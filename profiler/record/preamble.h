/* The start of a trace: its format, the machine, and how the recording is made. */
#pragma once

#include "profiler/record/recorder.h"
#include "profiler/trace/etl_writer.h"

EtlWriter *preamble_write(const struct recorder_options *options,
                          const struct pmu_sampler_facts *facts, int fd, uint64_t now,
                          GError **error);
