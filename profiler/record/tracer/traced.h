/* What the tracer knows of each process and thread. */
#pragma once

#include "profiler/record/tracer/code_map.h"
#include "profiler/record/tracer/presence.h"
#include "profiler/record/tracer/restarts.h"
#include "profiler/record/tracer/transfer.h"
#include "profiler/record/tracer/weights.h"
#include "profiler/trace/meta.h"

struct traced_process {
    uint32_t pid;
    uint32_t thread_count; /* of those that we know */
    struct task_image image;
    struct code_map code;
    bool is_held; /* the command before its exec, of which the recorder hears nothing */
    bool has_had_exec;
    bool is_closed;
    bool is_leak_check_known, has_leak_check;
    uint64_t hidden_time;
    uint32_t parent_pid;
    uint64_t parents_child_faults; /* before it could end */
};

enum hold_phase {
    HOLD_NONE,
    HOLD_ASKED,        /* it stops when it next leaves the kernel */
    HOLD_INHERITED,    /* from the thread whose exec made it the leader. Its stop gives no sample */
    HOLD_BEFORE_PIECE, /* these two are of a transfer */
    HOLD_IN_PIECE,
};

/* How a tick has found a thread running. */
enum encounter {
    ENCOUNTER_ELSEWHERE,      /* on another CPU */
    ENCOUNTER_DISPLACED,      /* on ours, until we woke up */
    ENCOUNTER_DISPLACED_LATE, /* the same, but the scheduler has chosen the moment */
    ENCOUNTER_AGAIN,          /* and so has a later tick, before it could stop */
};

struct hold {
    enum hold_phase phase;
    uint64_t asked_at;
    uint64_t arrivals; /* then */
    uint64_t caught;   /* the time of the ticks that found it running */
    enum encounter encounter;
    struct transfer *transfer;
};

enum activity {
    ACTIVITY_BLOCKED,
    ACTIVITY_QUEUED,
    ACTIVITY_RUNNING,
};

struct traced_thread {
    struct task_files files;
    struct traced_process *process;
    struct task_charge charge; /* as last read, like the next */
    struct task_state state;
    uint64_t cpu_time;                /* since the start, without what was hidden */
    uint64_t ran_at;                  /* the last census that found that it had run */
    bool has_ended;                   /* it may linger as a zombie */
    bool is_ending;                   /* the recorder has not been told yet */
    enum hidden_cause refusal;        /* why the last stop failed; HIDDEN_NOT if it did not */
    enum activity activity;           /* at the last tick */
    struct task_charge judged_charge; /* then */
    struct presence presence;
    struct weights weights;
    uint64_t time_in_calls; /* by its samples, on top of its system time at the start */
    struct hold hold;
    struct restarts restarts;

    /* For waits. */
    enum activity shown;
    uint32_t shown_cpu;
    bool is_wait_unseen;
};

/* Why the thread may not be stopped, as far as that is known without trying. */
static inline enum hidden_cause traced_obstacle(const struct traced_process *process)
{
    if (process->is_closed)
        return HIDDEN_CLOSED;
    if (process->has_leak_check)
        return HIDDEN_LEAK_CHECK;
    return process->image.stack && process->image.stack <= UINT32_MAX ? HIDDEN_32_BIT : HIDDEN_NOT;
}

static inline void traced_drop_hold(struct traced_thread *thread)
{
    g_free(thread->hold.transfer);
    thread->hold = (struct hold){0};
}

static inline struct task_event traced_event(const struct traced_thread *thread,
                                             enum task_event_kind kind)
{
    return (struct task_event){0, kind, thread->state.cpu, thread->files.pid, thread->files.tid};
}
