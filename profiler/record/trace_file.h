/*
 * The file that a recording writes. It starts under a temporary name, so that a recording that
 * fails to start leaves an earlier trace and its backup untouched.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "profiler/record/error.h"

typedef struct trace_file TraceFile;

/* Mode 0600, and under sudo owned by the user who invoked it. */
TraceFile *trace_file_create(const char *path, GError **error);

/* Removes a file that was never published. */
void trace_file_free(TraceFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceFile, trace_file_free)

int trace_file_fd(const TraceFile *file);
uint64_t trace_file_size(const TraceFile *file);

/* False for a device such as /dev/null, which cannot be read back. */
bool trace_file_is_regular(const TraceFile *file);

/* Moves it into place, and what was there to PATH.old. On failure it keeps its temporary name. */
bool trace_file_publish(TraceFile *file, GError **error);

/* Where it is now. */
const char *trace_file_path(const TraceFile *file);
