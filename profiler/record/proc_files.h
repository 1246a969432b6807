/* What /proc says about a running process. Everything here can fail, since it may be gone. */
#pragma once

#include <glib.h>

#include "pmu/record.h"

struct proc_status {
    char name[16];
    uint32_t pid, parent_pid; /* of its process */
    uint32_t own_pid;         /* as it sees itself, in its pid namespace */
    uint32_t uid;
    bool is_zombie;
};

/* `tid` may be any of its threads. */
bool proc_read_status(uint32_t tid, struct proc_status *status);

/* Unix time, rounded down to a second, or 0. */
int64_t proc_start_time(uint32_t pid);

/* `pid` itself, unless its first thread has ended: /proc then shows its files only in the others.
 */
uint32_t proc_living_thread(uint32_t pid);

char *proc_read_executable(uint32_t pid);

/* While this is open, the mounts under its root outlast the process. -1 if it cannot be opened. */
int proc_open_mount_namespace(uint32_t pid);

/* Its root directory, or -1 if that is ours or cannot be opened. */
int proc_open_foreign_root(uint32_t pid);

typedef void proc_mapping_visitor(void *context, const struct pmu_mmap *mmap);

/* Visits its executable mappings. */
void proc_visit_code(uint32_t pid, proc_mapping_visitor *visit, void *context);
