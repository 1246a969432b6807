/*
 * The helper that writes a recording's parts as windows; window_join.h has their form.
 *
 * A window is cut on time, but its last names can come later. So it stays a draft, and takes the
 * names from the parts that follow, until one of those says that none is outstanding.
 */
#pragma once

#include "profiler/record/windows/window_files.h"

struct window_scribe_options {
    WindowFiles *files;
    TraceFile *first; /* which was created before the recording, and which it takes over */
    uint64_t window_ns;
    bool compress;
    /* Each is called in the helper. The first also for a window that could not be written. */
    void (*finished)(void *context, uint64_t number);
    void (*say)(const char *format, ...) G_GNUC_PRINTF(1, 2);
    void *context;
    bool is_quiet;
};

/* A helper_main, whose context is the options. It fails if any window was lost. */
int window_scribe_run(void *context, int socket);
