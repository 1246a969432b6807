/* The figures of a recording so far. */
#pragma once

#include "profiler/record/convert/converter.h"
#include "profiler/record/counter_readings.h"

struct recording_progress {
    uint64_t elapsed_ns, cpu_time_ns;
    struct converter_totals events;
    uint64_t bytes;
    unsigned survivors; /* processes that outlived the command */
    struct counter_alarm alarm;
    int64_t downloaded; /* of the debug file that debuginfod is asked for, or -1 */
    const char *naming; /* the module that the symbol helper is reading, or NULL */
};
