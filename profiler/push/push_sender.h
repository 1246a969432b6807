/*
 * The helper that sends windows, the oldest first.
 *
 * The windows on disk are its queue. It is told how far they have been written, and a bookmark says
 * how far they have been sent, so it goes on where an earlier recorder has stopped.
 */
#pragma once

#include <stdint.h>

#include "profiler/push/push_settings.h"

struct push_sender_options {
    const PushSettings *settings;
    const char *path;       /* from which the names of the windows are made */
    uint64_t sent, written; /* the last numbers so far */
    bool has_command_lines, is_quiet;
    void (*say)(const char *format, ...) G_GNUC_PRINTF(1, 2);
};

/* A helper_main, whose context is the options. */
int push_sender_run(void *context, int socket);

/* These two are for the other end of that socket. The first waits until the helper has begun. */
bool push_sender_is_ready(int socket);
void push_sender_tell(int socket, uint64_t written);
