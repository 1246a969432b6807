/* What the recorder and the tracer say to each other, beside the mail. */
#pragma once

#include "profiler/record/tracer/permission.h"
#include "profiler/record/tracer/tracer.h"

/* Each is answered. */
enum tracer_order {
    TRACER_START,
    TRACER_READ,
    TRACER_STOP,
    TRACER_QUIT,
};

/* Sent at the beginning, in answer to an order, and when the command has ended. */
struct tracer_news {
    bool is_answer;
    struct permission permission;
    pid_t command;
    bool has_command_ended;
    int status;
    struct rusage usage;
    struct tracer_totals totals;
    bool is_leaving; /* at once */
};

/* The whole life of the new process. */
G_GNUC_NORETURN void tracer_run(const struct tracer_options *options, int control_fd, int mail_fd);
