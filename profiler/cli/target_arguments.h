/* The options with which `record` and `stat` name their target. */
#pragma once

#include "profiler/cli/cli.h"
#include "profiler/record/target/target.h"

#define TARGET_SYNOPSIS "[--] COMMAND... | -p PID,... | --cgroup PATH | -a"

/* Starts zeroed. */
typedef struct target_arguments {
    struct target_options options;
    GStrv words;
    char *pids, *cgroup, *duration, *user;
    gboolean all, no_children;
    const gboolean *is_optional; /* may be NULL: an option with which no target is needed */
} TargetArguments;

void target_arguments_clear(TargetArguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TargetArguments, target_arguments_clear)

/* Parses a command's own `options` together with these. False after a usage error. */
bool target_arguments_parse(TargetArguments *arguments, const struct command *command,
                            const GOptionEntry *options, char **argv);

/* Without a command, there is no status of its own to keep apart from ours. */
int target_arguments_status(const TargetArguments *arguments, int status);
