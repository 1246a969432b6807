/* In the symbol helper: answers for one process's generated code, given again only as they change.
 */
#pragma once

#include "profiler/naming/name_records.h"

typedef struct jit_names JitNames;

JitNames *jit_names_new(void);
void jit_names_free(JitNames *names);

/* Reads what is new in one of its files. */
void jit_names_read(JitNames *names, int fd, uint64_t until);

/* Emits a Naming record whenever the outcome changes, and Generated records. */
void jit_names_emit(JitNames *names, const char *path, uint32_t module, const uint64_t *addresses,
                    size_t count, name_record_sink *sink, void *context);
