/* Where a result goes: standard output, or a file that is written whole or not at all. */
#pragma once

#include <stdio.h>

#include "profiler/cli/cli.h"

typedef void destination_writer(FILE *stream, const void *context);

/* `path` is NULL or "-" for standard output. Prints a file's name. Returns the exit status. */
int destination_write(const char *path, destination_writer *writer, const void *context);
int destination_write_bytes(const char *path, GBytes *bytes);
