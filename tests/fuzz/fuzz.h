/* One libFuzzer program for all our parsers. The variable FUZZ_TARGET chooses among them. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef void fuzz_target(const uint8_t *data, size_t size);

fuzz_target fuzz_etl, fuzz_records, fuzz_xpress, fuzz_perf, fuzz_perf_data, fuzz_jit;
fuzz_target fuzz_events, fuzz_filter, fuzz_profile, fuzz_program, fuzz_code;
fuzz_target fuzz_python, fuzz_jvm, fuzz_node;

/* Gives the one scratch file these contents. */
struct fuzz_file {
    int fd;
    const char *path;
};
struct fuzz_file fuzz_file(const void *data, size_t size);
