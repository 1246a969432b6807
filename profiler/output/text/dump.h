/* The raw records of a trace in time order, or their census. Neither holds the trace in memory. */
#pragma once

#include <stdio.h>

#include "profiler/trace/etl_reader.h"

void dump_records(FILE *stream, EtlReader *reader, bool as_json);
void dump_counts(FILE *stream, EtlReader *reader, bool as_json);
