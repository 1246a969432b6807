/*
 * The names of a recording's modules. The recorder tells each only once, and a window gets only
 * those that it needs, so that windows do not grow with the age of the recording.
 */
#pragma once

#include "profiler/trace/etl_writer.h"
#include "profiler/trace/meta.h"

typedef struct name_store NameStore;

NameStore *name_store_new(void);

/* Takes a record for which meta_names_offsets() holds. */
void name_store_take(NameStore *store, const struct meta *meta);

/* Windows after this one will not need the module's names. */
void name_store_retire(NameStore *store, uint32_t module, uint64_t window);

/* Frees the names that no window after this one needs. */
void name_store_pass(NameStore *store, uint64_t window);

/* `needs` is from name_needs_read(). */
void name_store_write(const NameStore *store, GHashTable *needs, EtlWriter *writer);
