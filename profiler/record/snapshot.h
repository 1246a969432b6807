/* A numbered copy of a flight recording. A child writes it, so that the rings are not kept waiting.
 */
#pragma once

#include "profiler/record/file/trace_file.h"
#include "profiler/record/trace_keeper.h"

/* Starts zeroed. */
struct snapshot {
    pid_t writer; /* 0 unless one is being written */
    TraceFile *file;
    unsigned number;
};

/* For trace.etl, takes the next free one of trace.1.etl, trace.2.etl and so on. */
bool snapshot_start(struct snapshot *snapshot, TraceKeeper *keeper, const char *path,
                    GError **error);

/* Once it is written or has failed, what to tell the user. Until then NULL, unless told to wait. */
char *snapshot_collect(struct snapshot *snapshot, bool wait);
