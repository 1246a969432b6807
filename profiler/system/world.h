/*
 * The machine on which the events happened, as far as it can still be asked: its clock, its files
 * and its processes.
 *
 * A live source's world is this machine. A replayed one has another clock and finds files in its
 * own way. Nothing is known of its processes, so every question about one fails as if it had ended.
 */
#pragma once

#include "profiler/system/proc.h"

struct world {
    bool is_live;
    uint64_t (*now)(void *context);      /* on the clock of the events */
    uint64_t (*unix_now)(void *context); /* the same instant, since 1970 */
    /* As mapped_file_open(). */
    int (*open_mapped_file)(void *context, uint32_t pid, const struct event_mapping *mapping,
                            const char **problem);
    void *context;
};

extern const struct world world_live;

static inline uint64_t world_now(const struct world *world)
{
    return world->now(world->context);
}

/* How many bytes it could read. */
size_t world_read_memory(const struct world *world, uint32_t tid, uint64_t address, void *bytes,
                         size_t size);

/* The rest are as in proc.h and command_line.h. */
bool world_is_memory_closed(const struct world *world, uint32_t pid);
bool world_read_status(const struct world *world, uint32_t tid, struct proc_status *status);
GArray *world_list_threads(const struct world *world, uint32_t pid);
GArray *world_list_processes(const struct world *world, int cgroup_fd);
uint32_t world_living_thread(const struct world *world, uint32_t pid);
char *world_read_command_line(const struct world *world, uint32_t tid);
char *world_read_executable(const struct world *world, uint32_t pid);
char *world_read_cgroup(const struct world *world, uint32_t pid);
void world_visit_mappings(const struct world *world, uint32_t pid, proc_mapping_visitor *visit,
                          void *context);
bool world_has_unmapped(const struct world *world, uint32_t pid, uint64_t start, uint64_t end);
bool world_read_call(const struct world *world, uint32_t tid, struct proc_call *call);
unsigned world_descriptor_type(const struct world *world, uint32_t tid, uint64_t fd);
