/* A recording from start to end: opens the target, and runs the trace keeper until it is over. */
#pragma once

#include "profiler/record/target/target.h"
#include "profiler/record/trace_keeper.h"

struct recording_options {
    struct target_options target;
    const PmuPlan *plan;
    const char *path;
    PartFeed *feed; /* if not NULL, the trace goes there and not to `path` */
    bool compress;
    bool ends_command;   /* with SIGTERM, should the recording be over first */
    uint64_t delay_ns;   /* before anything is recorded */
    uint64_t keep_ns;    /* only this last stretch is written; 0: all */
    uint64_t most_bytes; /* of the file, or of what is kept; 0: no limit */
};

/* How a recording talks to its user while it runs. */
struct recording_observer {
    void (*note)(void *context, const char *text);
    /* A few times a second, and with NULL when the terminal must be left in order. */
    void (*progress)(void *context, const struct recording_progress *progress, bool command_ended);
    void *context;
};

struct recording_result {
    struct command_exit exit;
    struct recording_progress totals;
    uint64_t window_ns;     /* the last stretch, if only that was written; else 0 */
    bool has_ended_command; /* as `ends_command` asked */
    bool has_moved;         /* it could not stay under the name that was asked for */
    char *path;             /* where the trace is; the caller frees it */
};

/*
 * Once the command has started it is never harmed: if the trace can no longer be written, sampling
 * stops, and the error is returned when the command has ended.
 */
bool recording_run(const struct recording_options *options,
                   const struct recording_observer *observer, struct recording_result *result,
                   GError **error);
