/* The helper behind `top`: it takes the recorder's parts, and shows the last of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct top_session_options {
    uint64_t shown_ns, saved_ns;
    const char *path; /* from which the names of saved traces are made */
    size_t limit;     /* of the rows in a plain table; 0: none */
    bool is_interactive;
    void (*say)(const char *format, ...) __attribute__((format(printf, 1, 2)));
};

/* A helper_main, whose context is the options. */
int top_session_run(void *context, int socket);
