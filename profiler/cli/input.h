/* The options with which a command names a trace and selects a part of it. */
#pragma once

#include "profiler/analysis/views/choice.h"
#include "profiler/analysis/views/view.h"
#include "profiler/cli/cli.h"
#include "profiler/cli/trace_input.h"

#define DEFAULT_TRACE "trace.etl"

/* Starts zeroed. */
typedef struct input {
    GStrv files;
    char *path;
    bool is_named; /* and not the default */
    struct choice choice;
    struct selection selection; /* once it is loaded */
    char *process, *pid, *tid, *source, *filter_text;
    Filter *filter;
    GStrv range, symbol_paths;
    gboolean shows_interpreter, no_inline;
} Input;

void input_clear(Input *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, input_clear)

enum input_form {
    INPUT_ONE_FILE,
    INPUT_WHOLE_TRACE, /* here and in the next, that can also be several windows */
    INPUT_SELECTION,
    INPUT_SELECTION_OF_MANY, /* only `files` is filled, and not `path` */
};

/* Parses a command's own `options` together with these. False after a usage error. */
bool input_parse(Input *input, const struct command *command, const GOptionEntry *options,
                 enum input_form form, char **argv);

/* Whether any option chooses a part of the trace, or how its frames are shown. */
bool input_has_choice(const Input *input);

/* Loads the trace, and looks up the selection in it. */
Profile *input_load(Input *input, GError **error);

/* The same for a file that may be passed on: nothing of the processes outside the selection
 * remains. */
Profile *input_load_only_selection(Input *input, GError **error);

#define ALLOW_HELP "Findings that shall not count in the verdict"

/* The codes in the lists of --allow, or NULL after a usage error. */
GStrv input_allowed_codes(const struct command *command, GStrv lists);
