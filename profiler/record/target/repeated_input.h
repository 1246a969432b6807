/*
 * Standard input for a command that runs more than once.
 *
 * A file is rewound, so that each run reads the same. A pipe, socket or terminal cannot be, and is
 * only watched: a command that leaves it alone may still be repeated.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct repeated_input {
    off_t start; /* negative if it cannot be rewound */
    int watch;   /* an inotify instance, or -1 */
    int waiting; /* bytes, at the start */
};

struct repeated_input repeated_input_open(void);
void repeated_input_close(struct repeated_input *input);

/* False if something was read that cannot be given again. */
bool repeated_input_rewind(const struct repeated_input *input);
