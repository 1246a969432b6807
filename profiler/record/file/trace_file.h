/*
 * The file that a recording writes.
 *
 * It starts as a draft under a hidden name, so that a recording that fails to start leaves earlier
 * traces untouched. It is locked under either name, which keeps a second recorder away. Later
 * drafts can take its place, each in one step.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "profiler/record/record_error.h"

typedef struct trace_file TraceFile;

/* Mode 0600. Refuses a path that is being recorded to, or that holds something other than a trace.
 */
TraceFile *trace_file_create(const char *path, GError **error);

/* Removes a draft. */
void trace_file_free(TraceFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceFile, trace_file_free)

/* Frees it, but leaves the draft to a child that has inherited it. */
void trace_file_disown(TraceFile *file);

/* Of the first draft, and then of what was last published. */
int trace_file_fd(const TraceFile *file);
uint64_t trace_file_size(const TraceFile *file);

/* False for a device such as /dev/null, which cannot be read back. */
bool trace_file_is_regular(const TraceFile *file);

/* Moves the draft into place. If that is taken, it gets another name, which `error` then tells. */
bool trace_file_publish(TraceFile *file, GError **error);

/* Starts another draft in place of any unpublished one. Returns its descriptor, or -1 with errno.
 */
int trace_file_redraft(TraceFile *file);

/* Removes the draft if it is still the file that is open as `fd`. For a child that was writing it.
 */
void trace_file_drop_draft(const TraceFile *file, int fd);

/* Call when it is whole. Saves it again if it was deleted meanwhile, as by `git clean`. */
bool trace_file_finish(TraceFile *file, GError **error);

/* Where it is now. */
const char *trace_file_path(const TraceFile *file);
