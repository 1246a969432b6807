/* Where a result goes: standard output, or a file that is written whole or not at all. */
#pragma once

#include <stdio.h>

#include "profiler/cli/cli.h"

typedef void destination_writer(FILE *stream, const void *context);

/* `path` is NULL or "-" for standard output. Prints a file's name. Returns the exit status. */
int destination_write(const char *path, destination_writer *writer, const void *context);

/* The same for a name that we chose. A link or FIFO there is not the user's, and is replaced. */
int destination_create(const char *path, destination_writer *writer, const void *context);

/* A writer whose context is a GBytes. */
void destination_put_bytes(FILE *stream, const void *bytes);
