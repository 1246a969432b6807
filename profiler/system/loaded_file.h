/* Makes a file of code again from a process's memory, where the file itself is out of reach. */
#pragma once

#include "base/task_event.h"

/* A copy of just this mapping, as suits a vDSO. -1 on failure. */
int loaded_file_copy(uint32_t pid, const struct event_mapping *mmap);

/* The code, unwind tables and exported names of the library that it belongs to. -1 on failure. */
int loaded_file_rebuild(uint32_t pid, const struct event_mapping *mmap);
