#include "profiler/system/world.h"

#include "base/time_units.h"
#include "pmu/backend.h"
#include "pmu/sampling/attach.h"
#include "profiler/system/command_line.h"
#include "profiler/system/mapped_file.h"

static uint64_t live_now(void *unused)
{
    return pmu_now();
}

static uint64_t live_unix_now(void *unused)
{
    return (uint64_t)g_get_real_time() * MICROSECOND;
}

static int live_open(void *unused, uint32_t pid, const struct event_mapping *mapping,
                     const char **problem)
{
    return mapped_file_open(pid, mapping, problem);
}

const struct world world_live = {true, live_now, live_unix_now, live_open};

size_t world_read_memory(const struct world *world, uint32_t tid, uint64_t address, void *bytes,
                         size_t size)
{
    return world->is_live ? proc_read_memory(tid, address, bytes, size) : 0;
}

bool world_is_memory_closed(const struct world *world, uint32_t pid)
{
    return world->is_live && proc_is_memory_closed(pid);
}

bool world_read_status(const struct world *world, uint32_t tid, struct proc_status *status)
{
    return world->is_live && proc_read_status(tid, status);
}

GArray *world_list_threads(const struct world *world, uint32_t pid)
{
    return world->is_live ? pmu_list_threads((pid_t)pid) : g_array_new(false, false, sizeof(pid_t));
}

GArray *world_list_processes(const struct world *world, int cgroup_fd)
{
    return world->is_live ? proc_list_processes(cgroup_fd)
                          : g_array_new(false, false, sizeof(pid_t));
}

uint32_t world_living_thread(const struct world *world, uint32_t pid)
{
    return world->is_live ? proc_living_thread(pid) : pid;
}

char *world_read_command_line(const struct world *world, uint32_t tid)
{
    return world->is_live ? command_line_read(tid) : NULL;
}

char *world_read_executable(const struct world *world, uint32_t pid)
{
    return world->is_live ? proc_read_executable(pid) : NULL;
}

char *world_read_cgroup(const struct world *world, uint32_t pid)
{
    return world->is_live ? proc_read_cgroup(pid) : NULL;
}

void world_visit_mappings(const struct world *world, uint32_t pid, proc_mapping_visitor *visit,
                          void *context)
{
    if (world->is_live)
        proc_visit_mappings(pid, visit, context);
}

bool world_has_unmapped(const struct world *world, uint32_t pid, uint64_t start, uint64_t end)
{
    return world->is_live && proc_has_unmapped(pid, start, end);
}

bool world_read_call(const struct world *world, uint32_t tid, struct proc_call *call)
{
    return world->is_live && proc_read_call(tid, call);
}

unsigned world_descriptor_type(const struct world *world, uint32_t tid, uint64_t fd)
{
    return world->is_live ? proc_descriptor_type(tid, fd) : 0;
}
