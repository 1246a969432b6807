/* Makes a trace of a perf.data file, by passing its records to the converter as if they were live.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct replay_options {
    int perf_fd, trace_fd;     /* both seekable, and they stay the caller's */
    char *const *symbol_paths; /* may be NULL */
    bool compress;
};

/* An error's text goes behind the name of the perf.data file. */
bool replay_run(const struct replay_options *options, GError **error);
