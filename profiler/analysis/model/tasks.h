/* Who ran: processes, their threads, and the modules that they had mapped. */
#pragma once

#include "base/cpu_set.h"
#include "profiler/analysis/model/sampling.h"

struct profile_process {
    uint32_t pid, parent_pid;
    uint32_t parent;                       /* 0 if it is not in the trace */
    const char *name;                      /* after its last exec */
    const char *executable, *command_line; /* NULL if unknown */
    uint64_t start, end;                   /* NO_TIME if outside the trace */
    int32_t exit_status;                   /* ETL_NO_EXIT_STATUS if unknown */
    uint64_t cpu_time;                     /* NO_TIME if unknown */
    uint64_t samples;
    const char *cgroup; /* NULL unless the trace is a window */
    bool is_redacted;   /* see redact.h */
};

struct profile_thread {
    uint32_t tid;
    uint32_t process;
    const char *name;
    uint64_t start, end;
    uint64_t cpu_time;
    uint64_t samples;
    struct period_sum sampled;
    uint64_t switched_time;    /* its last total from switch records */
    struct period_sum untimed; /* the samples after that total */
    struct cpu_set sampled_on;
    uint32_t cpus;                     /* on how many it ran, as far as is known */
    uint64_t wait_time, inactive_time; /* blocked; runnable but not running */
    uint64_t stolen_time;              /* in its task clock, but not in `cpu_time` */
    bool was_found;                    /* its start was not seen */
};

/* A module in a process; process 0 stands for the kernel. */
struct image {
    uint64_t address, size, file_offset;
    uint64_t start, end; /* NO_TIME if outside the trace */
    uint32_t process, module;
};

struct tasks_seen {
    GArray *processes, *threads, *images;
};
