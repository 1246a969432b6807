/* Reads one of our own traces in order to write its records into another. */
#pragma once

#include "profiler/trace/etl_reader.h"
#include "profiler/trace/meta.h"

typedef struct recopy {
    EtlReader *reader;
    const struct etl_record *record; /* at hand */
    struct meta *meta;               /* of that record, or NULL */
    struct meta parsed;
    GStringChunk *text;
    GPtrArray *arrays;
} Recopy;

Recopy *recopy_open(const char *path, GError **error);

/* Closes `fd`. */
Recopy *recopy_open_fd(int fd, GError **error);
void recopy_free(Recopy *from);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recopy, recopy_free)

/* False at the end. It leaves out the records that a writer puts into each file by itself. */
bool recopy_next(Recopy *from);

static inline bool recopy_is(const Recopy *from, enum meta_kind kind)
{
    return from->meta && from->meta->kind == kind;
}

/* Adds the losses in its header to the writer's. */
void recopy_losses(const Recopy *from, EtlWriter *writer);
