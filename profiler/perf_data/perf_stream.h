/*
 * The records of a perf.data file, in the order in which they are stored.
 *
 * Compressed records are unpacked on the way. They form one zstd stream that never ends, and a
 * record in it can start in one of them and end in the next.
 */
#pragma once

#include "profiler/perf_data/perf_file.h"

typedef struct perf_stream PerfStream;

PerfStream *perf_stream_new(const PerfFile *file);
void perf_stream_free(PerfStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfStream, perf_stream_free)

/* False at the end, and on damage, which sets `error`. The record lasts until the next call. */
bool perf_stream_next(PerfStream *stream, struct perf_raw *raw, GError **error);

/* Sets `error` for the last record, which `problem` describes. */
void perf_stream_blame(const PerfStream *stream, const char *problem, GError **error);

/* Whether it has ended within a record, as a stream does whose writer was killed. */
bool perf_stream_was_cut(const PerfStream *stream);
