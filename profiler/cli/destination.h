/* Where a result goes: standard output, or a file that is written whole or not at all.
 * A file is as private as the trace that it comes from, whose `access` is given. */
#pragma once

#include <stdio.h>

#include "profiler/cli/cli.h"
#include "profiler/trace/etl_reader.h"

/* For a result that holds nothing of a trace. */
#define OPEN_TO_ALL ((struct etl_access){0666})

typedef void destination_writer(FILE *stream, const void *context);

/* `path` is NULL or "-" for standard output. Prints a file's name. Returns the exit status. */
int destination_write(const char *path, struct etl_access access, destination_writer *writer,
                      const void *context);

/* The same for a name that we chose. A link or FIFO there is not the user's, and is replaced. */
int destination_create(const char *path, struct etl_access access, destination_writer *writer,
                       const void *context);

/* A writer whose context is a GBytes. */
void destination_put_bytes(FILE *stream, const void *bytes);

/* What a result of two traces may have. */
struct etl_access destination_stricter(struct etl_access one, struct etl_access other);
