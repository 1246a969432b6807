/* `record --every`: starts the helpers that write and send the windows, and records into them. */
#pragma once

#include "profiler/cli/record_options.h"
#include "profiler/push/push_settings.h"
#include "profiler/record/recording.h"

/* Starts zeroed. */
typedef struct record_windows {
    uint64_t every_ns;
    guint64 retain;
    PushSettings *push; /* NULL without --push */
} RecordWindows;

void record_windows_clear(RecordWindows *windows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordWindows, record_windows_clear)

/* False after a usage error. */
bool record_windows_parse(RecordWindows *windows, const struct command *command,
                          const RecordOptions *given);

/* Returns the exit status. */
int record_windows_run(const RecordWindows *windows, const RecordOptions *given,
                       struct recording_options options);
