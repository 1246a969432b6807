/*
 * What the scheduler says of one thread in /proc. These files are read hundreds of times a second,
 * so they stay open. That also ties them to the thread, whoever gets its number later.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum task_file {
    TASK_FILE_SCHEDSTAT,
    TASK_FILE_STAT,
    TASK_FILE_SCHED,
    TASK_FILE_CHILDREN,
    TASK_FILE_COUNT,
};

/* `fds` start as 0, for not open. */
struct task_files {
    uint32_t pid, tid;
    int fds[TASK_FILE_COUNT];
};

void task_files_close(struct task_files *files);

struct task_charge {
    uint64_t cpu_time; /* while it runs, this lags by up to one tick of the kernel */
    uint64_t arrivals; /* how often it has been put on a CPU */
};

/* The addresses that an exec sets. The kernel gives 1 for `code` if the process is closed to us. */
struct task_image {
    uint64_t code, code_end, stack;
};

struct task_state {
    char name[16];
    char letter; /* R, S, D, T, Z and so on */
    bool is_exiting, has_had_exec;
    uint32_t cpu, thread_count;
    uint64_t system_time;  /* as the kernel's ticks estimate it, rounded down to a hundredth of a
                              second */
    uint64_t child_faults; /* of the children that its process has waited for */
    uint64_t mapped_bytes;
    struct task_image image;
};

/* These two are false once the thread is gone. */
bool task_files_read_charge(struct task_files *files, struct task_charge *charge);
bool task_files_read_state(struct task_files *files, struct task_state *state);

struct task_schedule {
    uint64_t last_run; /* when it was last on a CPU, by that CPU's own clock */
    uint64_t switches; /* how often it has left a CPU */
};

/* False, and 0, if the kernel does not say. */
bool task_files_read_schedule(struct task_files *files, struct task_schedule *schedule);
uint64_t task_files_read_last_run(struct task_files *files);

/* Adds to an array of uint32_t. False if the kernel has no such list, or the thread is gone. */
bool task_files_read_children(struct task_files *files, GArray *pids);
