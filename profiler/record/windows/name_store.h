/*
 * The names of a recording's modules. The recorder tells each only once, and a trace of a stretch
 * gets only those that it needs, so that it does not grow with the age of the recording.
 */
#pragma once

#include "profiler/trace/etl_writer.h"
#include "profiler/trace/meta.h"

typedef struct name_store NameStore;

NameStore *name_store_new(void);
void name_store_free(NameStore *store);

/* Takes a record for which meta_names_offsets() holds. */
void name_store_take(NameStore *store, const struct meta *meta);

/* Nothing after that time will need the module's names. */
void name_store_retire(NameStore *store, uint32_t module, uint64_t ticks);

/* Frees the names that nothing after that time needs. */
void name_store_pass(NameStore *store, uint64_t ticks);

/* Adds the names that the trace needs so far. `fd` is the writer's, and is read for that. */
bool name_store_write(const NameStore *store, EtlWriter *writer, int fd, GError **error);
