/* The options with which a command names a trace and selects a part of it. */
#pragma once

#include "profiler/analysis/views.h"
#include "profiler/cli/cli.h"

#define DEFAULT_TRACE "trace.etl"

/* Starts zeroed. */
typedef struct input {
    char *path;
    struct selection selection;
    char *process, *pid, *tid, *source;
    GStrv symbol_paths;
} Input;

void input_clear(Input *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, input_clear)

/* Parses a command's own `options` together with these. False after a usage error. */
bool input_parse(Input *input, const struct command *command, const GOptionEntry *options,
                 bool with_selection, char **argv);

/* Loads the trace, and completes the selection. */
Profile *input_load(Input *input, GError **error);
