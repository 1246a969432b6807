/*
 * The recorded command. It is forked first and held before its exec, so that events can be opened
 * on it. Nothing of the recorder's shows in it: it has the terminal, descriptors, signal
 * dispositions and limits that the recorder had at the fork.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "profiler/record/record_error.h"
#include "profiler/record/tracer/tracer.h"

struct command_exit {
    int status; /* as a shell gives it: the exit code, or 128 + the signal */
    int signal; /* 0 if it exited by itself */
    uint64_t user_ns, system_ns;
    uint64_t switches;
    uint64_t
        peak_memory; /* resident bytes of the largest of it and the children that it waited for */
    uint64_t own_memory;            /* up to this much, that may be what it had as a copy of us */
    bool interrupted_from_terminal; /* for whoever follows the signals to fill in */
};

typedef struct launch Launch;

struct launch_options {
    char *const *argv;
    const char *user;      /* a name or a number, or NULL for ourselves */
    bool output_to_stderr; /* so that standard output is ours alone */
};

/* Unless `tracing` is NULL, a tracer is started with those options, and forks the command. */
Launch *launch_prepare(const struct launch_options *options, const struct tracer_options *tracing,
                       GError **error);

/* A command that was never started is dismissed. One that runs is left running. */
void launch_free(Launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_free)

pid_t launch_pid(const Launch *launch);
uid_t launch_uid(const Launch *launch);
Tracer *launch_tracer(const Launch *launch); /* NULL without one */

/* Returns once the exec has succeeded or failed. */
bool launch_start(Launch *launch, GError **error);

/* True once the command has ended. Does not wait. */
bool launch_reap(Launch *launch, struct command_exit *exit);

/*
 * Closes what we inherited and the command has too, so that the other end of a pipe notices as soon
 * as the command closes it. Standard error stays, and standard output if we still have use for it.
 */
void launch_let_go_of_streams(bool keep_output);
