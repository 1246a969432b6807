/* What /proc says about a running process. Everything here can fail, since it may be gone. */
#pragma once

#include <glib.h>

#include "base/task_event.h"

struct proc_status {
    char name[16];
    uint32_t pid, parent_pid;  /* of its process */
    uint32_t own_pid, own_tid; /* as it sees itself, in its pid namespace */
    uint32_t uid;
    bool is_zombie;
    uint32_t tracer_pid;      /* 0 if it has none */
    uint64_t peak_memory;     /* resident bytes */
    uint32_t seccomp_filters; /* before Linux 5.9, any number counts as one */
    /* In these, bit 0 is signal 1. */
    uint64_t pending_signals; /* for the process */
    uint64_t ignored_signals, caught_signals;
    uint64_t due_signals; /* pending and not blocked in this thread */
};

/* `tid` may be any of its threads. */
bool proc_read_status(uint32_t tid, struct proc_status *status);

/* Whether the signal would have no effect on it. */
bool proc_ignores(const struct proc_status *status, int signal);

struct proc_stat {
    uint32_t parent_pid;
    bool is_runnable;       /* its first thread */
    uint64_t children_time; /* the CPU time of those that it has waited for, in whole ticks */
    uint64_t start_time;    /* since the boot */
    uint64_t minor_faults, major_faults; /* with those of the same children */
};

bool proc_read_stat(uint32_t pid, struct proc_stat *stat);

/* Also as a zombie. */
bool proc_exists(uint32_t pid);

/* Of all its threads, past and present. The kernel tells this of anybody's process. */
bool proc_read_cpu_time(uint32_t pid, uint64_t *time);

/* Unix time, rounded down to a second, or 0. */
int64_t proc_start_time(uint32_t pid);

/* `pid` itself, unless its first thread has ended: /proc then shows its files only in the others.
 */
uint32_t proc_living_thread(uint32_t pid);

char *proc_read_executable(uint32_t pid);

/* Its path in the unified hierarchy, or else in the first. NULL if it is gone. */
char *proc_read_cgroup(uint32_t pid);

/* While this is open, the mounts under its root outlast the process. -1 if it cannot be opened. */
int proc_open_mount_namespace(uint32_t pid);

/* Its root directory, or -1 if that is ours or cannot be opened. */
int proc_open_foreign_root(uint32_t pid);

typedef void proc_mapping_visitor(void *context, const struct event_mapping *mmap);

void proc_visit_mappings(uint32_t pid, proc_mapping_visitor *visit, void *context);

/* The same in two steps. The text is NULL if the thread is gone. */
char *proc_read_mappings(uint32_t tid);
void proc_parse_mappings(const char *text, proc_mapping_visitor *visit, void *context);

/* True only if it is sure that the process has no file's code in this range any more. */
bool proc_has_unmapped(uint32_t pid, uint64_t start, uint64_t end);

/* Where a blocked thread stands. */
struct proc_call {
    int64_t number; /* of its system call, or -1 if it is in none */
    uint64_t arguments[6];
    uint64_t sp, pc;
};

/* False if it is runnable, gone or closed to us. */
bool proc_read_call(uint32_t tid, struct proc_call *call);

/* The S_IFMT bits of an open descriptor, or 0. */
unsigned proc_descriptor_type(uint32_t tid, uint64_t fd);

/* An array of pid_t: all processes, or those in and below the cgroup that is open as `cgroup_fd`.
 */
GArray *proc_list_processes(int cgroup_fd);

/* How many bytes it could read. */
size_t proc_read_memory(uint32_t tid, uint64_t address, void *bytes, size_t size);

/* True only if it is there, and we lack the right to read its memory. */
bool proc_is_memory_closed(uint32_t pid);

/* Each thread and each mapped file takes descriptors. Call after the command's fork. */
void proc_raise_descriptor_limit(void);
