/*
 * Opens the very file that a process mapped, which its path may no longer name. A candidate counts
 * only if it has the build id or the inode that the kernel reported.
 */
#pragma once

#include "base/task_event.h"

/* A descriptor, or -1 with `problem` set to static text. */
int mapped_file_open(uint32_t pid, const struct event_mapping *mmap, const char **problem);

/* A copy, or -1. Every 64-bit process of this machine has the same. */
int mapped_file_open_own_vdso(void);
