/*
 * A perf.data file: where its records lie, and what describes them.
 *
 * In the file form, a header leads to the events and to the features, which follow the records. The
 * pipe form has no such header, and gives both as records. A killed perf leaves no features.
 */
#pragma once

#include "profiler/perf_data/perf_events.h"
#include "profiler/perf_data/perf_features.h"

typedef struct perf_file {
    int fd; /* stays the caller's */
    bool is_swapped, is_pipe;
    bool is_unfinished; /* its records run to the end of the file, and the last may be cut */
    uint64_t size;
    uint64_t records_start, records_end;
    uint64_t modified_unix_ns;
    struct perf_events events;
    struct perf_features features;
} PerfFile;

bool perf_file_has_magic(int fd);

/* An error's text goes behind the file's name, here and in the rest of this folder. */
PerfFile *perf_file_open(int fd, GError **error);
void perf_file_free(PerfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfFile, perf_file_free)

/* A record as it stands in the file. */
struct perf_raw {
    uint32_t type;
    uint16_t misc;
    struct perf_bytes body;
};

/* Takes in a record that stands for a part of the header, and ignores any other. */
bool perf_file_learn(PerfFile *file, const struct perf_raw *raw, GError **error);
