/*
 * The living processes and threads of a recording, kept up to date from the kernel's records.
 *
 * Records must come in time order; a pid that is used again is then simply a new process. A
 * thread's CPU time is the sum of the spans between its switch records, unless the source tells it.
 */
#pragma once

#include "base/cpu_set.h"
#include "profiler/record/convert/process.h"

/* What is known of a thread's time off the CPU; see waits.h. */
struct wait {
    uint64_t since;                   /* 0 while it runs */
    uint64_t seen_from, seen_until;   /* for a stack from /proc: when it was read. Else 0 */
    uint64_t ready_time, ready_ticks; /* of a wake-up since the last switch, or 0 */
    uint64_t address;
    uint64_t *frames;
    size_t depth, room;
    uint32_t ready_cpu;
    uint8_t kind, operation, value;
    bool preempted, stated, ready_has_stack;
    bool has_switched;  /* ever */
    bool lacks_scripts; /* its stack has frames that were not read */
    uint8_t failed_looks;
};

struct thread {
    uint32_t tid;
    struct process *process;
    char name[16];
    uint64_t running_since; /* 0 while off the CPU */
    uint64_t cpu_time, cpu_time_written;
    uint64_t stack_touched;   /* when the holes in its stack were last filled */
    uint64_t blocked_at;      /* its last switch-out that was no preemption, or 0 */
    uint64_t preempted_since; /* 0 unless it waits for a CPU that it had to give up */
    struct cpu_set cpus;
    struct wait wait;
};

typedef struct tasks Tasks;

Tasks *tasks_new(EtlWriter *writer, const struct world *world, Modules *modules, uint32_t uid);
void tasks_free(Tasks *tasks);

/* Keeps a file map for each process from now on. */
void tasks_follow_files(Tasks *tasks);

/* Writes the cgroup of each process from now on. */
void tasks_follow_cgroups(Tasks *tasks);

/* Tells `scripts` what the processes map from now on. */
void tasks_follow_scripts(Tasks *tasks, Scripts *scripts);

/* The launched command, which begins with its first exec. Its End waits for tasks_finish(). */
void tasks_expect_command(Tasks *tasks, uint32_t pid, uint32_t parent_pid,
                          const char *command_line);

/* From now on, a task that we have not seen start is looked up in /proc. */
void tasks_adopt_unknown(Tasks *tasks);

/* Takes on a running process with all its threads, or catches up with it. */
void tasks_adopt(Tasks *tasks, uint32_t pid);
void tasks_adopt_thread(Tasks *tasks, uint32_t tid);

/* Follows a mapping, a name, an exec, a fork, a presence, an exit, a switch or a charge. */
void tasks_apply(Tasks *tasks, const struct task_event *event);

/* The thread of a record, which shows it running. One whose start was lost begins now. */
struct thread *tasks_thread_of(Tasks *tasks, const struct task_event *event);

/* NULL unless it is known and alive. */
struct thread *tasks_find_thread(const Tasks *tasks, uint32_t tid);
struct thread *tasks_find_command(const Tasks *tasks);

/* All living threads. */
GPtrArray *tasks_list_threads(const Tasks *tasks);

/* All records up to `time` have been applied. */
void tasks_caught_up(Tasks *tasks, uint64_t time);

/* Writes the CPU time of the threads that ran since the last call, and how long they were
 * preempted. */
void tasks_write_cpu_times(Tasks *tasks, uint64_t time);

/* No more switch records will come. */
void tasks_stop_timing(Tasks *tasks, uint64_t time);

/* The status is ETL_NO_EXIT_STATUS unless the command has ended. */
void tasks_finish(Tasks *tasks, uint64_t time, int32_t command_status);
