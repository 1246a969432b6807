/* The options of `record`, as they were typed or as a WPR profile gives them. */
#pragma once

#include "profiler/cli/target_arguments.h"

/* Starts zeroed. */
typedef struct record_options {
    TargetArguments target;
    char *output, *rate, *period, *backend, *delay, *keep, *max_size, *profile, *call_graph;
    char *every, *retain, *push;
    GStrv events, labels;
    gboolean no_stacks, no_runtimes, no_code, fixed_rate, waits, faults, plain, quiet, dry_run,
        push_command_lines, ignored;
} RecordOptions;

void record_options_clear(RecordOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordOptions, record_options_clear)

/* False after a usage error. */
bool record_options_parse(RecordOptions *options, const struct command *command, char **argv);

/* Fills in from the profile what was not typed. */
bool record_options_add_profile(RecordOptions *options, const struct pmu_machine *machine,
                                GError **error);

/* The same recording without a profile, quoted for a shell. */
char *record_options_command_line(const RecordOptions *options);
