/* What a perf.data file says of its machine and of that machine's files. Any part can be absent. */
#pragma once

#include "profiler/perf_data/perf_bytes.h"
#include "profiler/perf_data/perf_types.h"

struct perf_build_id {
    uint8_t bytes[PERF_BUILD_ID_ROOM];
    size_t size; /* 0 if the file gives several for one path */
};

struct perf_features {
    char *host, *kernel, *version, *architecture, *cpu_name, *cpu_id, *command_line;
    uint32_t online_cpus;
    uint64_t memory_bytes;
    uint64_t unix_ns, clock_ns; /* one instant on both clocks, or 0 */
    GHashTable *build_ids;      /* by path */
};

void perf_features_init(struct perf_features *features);
void perf_features_clear(struct perf_features *features);

void perf_features_read(struct perf_features *features, uint64_t feature, struct perf_bytes bytes);

/* The body of one entry, which a stream gives as a record. */
void perf_features_read_build_id(struct perf_features *features, uint16_t misc,
                                 struct perf_bytes body);
