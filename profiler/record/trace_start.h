/* Starts the trace of `record` or `stat`. */
#pragma once

#include "profiler/record/convert/preamble.h"
#include "profiler/trace/etl_writer.h"

/* A writer on `fd` that has been given the preamble. */
EtlWriter *trace_start(const struct preamble *preamble, const struct event_source_facts *facts,
                       bool compress, int fd, GError **error);
