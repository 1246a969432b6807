/* Which file lies behind each address of a process, for its page faults. */
#pragma once

#include <glib.h>

#include "base/task_event.h"

typedef struct file_map FileMap;

/* Empty if `parent` is NULL, and else a copy of it. */
FileMap *file_map_new(const FileMap *parent);
void file_map_free(FileMap *map);
void file_map_add(FileMap *map, const struct event_mapping *mmap);

/* The path, valid until the next add, or NULL for anonymous memory. */
const char *file_map_find(const FileMap *map, uint64_t address, uint64_t *file_offset);
