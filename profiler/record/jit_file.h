/*
 * The file in which a process names its generated code: a jitdump that it has mapped, or
 * /tmp/perf-PID.map in its own namespaces.
 *
 * /tmp is open to all, so a map counts only if it is a regular file that belongs to the process's
 * user or to root, and is not left over from an earlier process with that pid.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct jit_file {
    int directory; /* the process's /tmp, held since it may be gone when the map is read */
    char map_name[32];
    uint32_t uid;
    int64_t start_time;
    off_t size;
    const char *problem; /* why there is no file yet */
};

/* Call while the process lives. */
struct jit_file *jit_file_new(uint32_t pid);
void jit_file_free(struct jit_file *file);

/* Opens the map into `fd` if that is still -1. True if the file has grown since the last call. */
bool jit_file_poll(struct jit_file *file, int *fd);

bool jit_file_is_dump(const char *path);
