/* Where a process has code. Nobody reports its mappings to a tracer, so they are read from /proc.
 */
#pragma once

#include "profiler/record/tracer/mail.h"
#include "profiler/record/tracer/task_files.h"

/* Starts zeroed. */
struct code_map {
    GArray *ranges;        /* NULL until it has been read */
    uint64_t digest;       /* of those that the recorder has been sent */
    uint64_t mapped_bytes; /* at the last reading */
    uint64_t next_reading;
    unsigned readings;
    bool has_leak_checker; /* as a library */
};

void code_map_clear(struct code_map *map);

/* Whether the process may have mapped code since the last reading, and another is affordable. */
bool code_map_is_due(const struct code_map *map, const struct task_state *state, uint64_t now);

/* Reads it through one of its threads, and tells the recorder if the code has changed. */
void code_map_read(struct code_map *map, const struct task_files *thread,
                   const struct task_state *state, struct mail *mail);

bool code_map_knows(const struct code_map *map, uint64_t address);

/* Asks the kernel whether another file has taken the place of the one known at this address. */
bool code_map_is_outdated_at(const struct code_map *map, uint32_t tid, uint64_t address);
