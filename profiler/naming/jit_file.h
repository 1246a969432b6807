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

#include "symbolize/jit_tables.h"

enum {
    JIT_MOST_FILES = 16
};

/* A parent's entries from before the fork cover the code that its child inherits. */
struct jit_heritage {
    struct jit_file *parent; /* NULL if there is none */
    uint64_t fork_time;
};

struct jit_file {
    struct jit_heritage heritage;
    unsigned heirs; /* the heritages that lead here */
    int directory;  /* the process's /tmp, held since it may be gone when the map is read */
    char map_name[32];
    uint32_t uid;
    int64_t start_time;
    int fds[JIT_MOST_FILES]; /* oldest first: a map that was replaced still names its code */
    size_t fd_count;
    bool is_dump;
    JitTables *tables;    /* of the dump, else NULL */
    uint64_t tables_time; /* when they were last updated */
    uint64_t state;       /* of all its files at the last poll; 0 if there were none */
    const char *problem;  /* why its map was refused, or NULL */
};

/* A copy that counts among the parent's heirs until it is dropped. */
struct jit_heritage jit_heritage_hold(struct jit_heritage heritage);
void jit_heritage_drop(struct jit_heritage *heritage);

/* Call while the process lives. `pid` is 0 for one of another machine. Holds the heritage. */
struct jit_file *jit_file_new(uint32_t pid, struct jit_heritage heritage);
void jit_file_free(struct jit_file *file);

/* Takes `fd`, which may be -1. Only for a file that has no dump yet. */
void jit_file_set_dump(struct jit_file *file, int fd);

/* Looks for new maps. True if any file has changed since the last call. */
bool jit_file_poll(struct jit_file *file);

/* Its files and then its ancestors', newest first, each with the time up to which it applies.
 * Returns their number. */
size_t jit_file_descriptors(const struct jit_file *file, int fds[JIT_MOST_FILES],
                            uint64_t until[JIT_MOST_FILES]);

bool jit_file_is_dump(const char *path);
