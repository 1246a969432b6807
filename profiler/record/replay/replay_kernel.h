/*
 * The symbols of another recording's kernel.
 *
 * They come from this machine's kernel if that has the same build id, or else from the copy in
 * perf's cache. A kernel lies elsewhere after each boot, so they are moved to where it was then. A
 * loadable module gets names only while the same build of it is loaded at the same place.
 */
#pragma once

#include "base/task_event.h"

typedef struct replay_kernel ReplayKernel;

ReplayKernel *replay_kernel_new(void);
void replay_kernel_free(ReplayKernel *kernel);

/* "[kernel]" or "[MODULE]" for the path in one of perf's mappings of the kernel. */
char *replay_kernel_part_name(const char *path);

/* perf's path for the kernel proper ends in the symbol whose address is that mapping's offset. */
void replay_kernel_learn_anchor(ReplayKernel *kernel, const char *path);

/* As mapped_file_open(), for a part by that name. The file is in the form of /proc/kallsyms. */
int replay_kernel_open(ReplayKernel *kernel, const struct event_mapping *part,
                       const char **problem);
