/* A process that works beside the recorder, and ends when its socket is closed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Starts zeroed. */
struct helper_process {
    pid_t pid;
    int socket; /* of packets */
};

/* Returns the helper's exit status. */
typedef int helper_main(void *context, int socket);

/*
 * Signals that end a recording often go to the whole group or cgroup. The helper ignores them, so
 * that it can finish what the recorder still gives it. Unless it `keeps_streams`, it lets go of
 * standard input and output, so that a pipe ends when the command closes it.
 */
bool helper_process_start(struct helper_process *helper, const char *name, helper_main *main,
                          void *context, bool keeps_streams, GError **error);

/* Closes our end, and gives its status as waitpid() does. 0 if it was never started. */
int helper_process_wait(struct helper_process *helper);

/* The same, but SIGINT or SIGTERM to us kills it. For a helper whose work can go on later. */
int helper_process_wait_unless_stopped(struct helper_process *helper);
