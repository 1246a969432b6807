/* The time that threads spent off the CPU, and who woke them. */
#pragma once

#include "profiler/analysis/model/span.h"
#include "profiler/trace/meta.h"

/* Where a wait's stack comes from. */
enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_KERNEL,
    EVIDENCE_SAMPLED,   /* read from /proc during this very wait */
    EVIDENCE_ESTIMATED, /* that of a like wait of the same thread */
};

/*
 * A thread's time off the CPU, and the run that follows. It is blocked from `left` to `ready`, then
 * runnable, and runs from `entered` to `left_again`. A thread's stints cover its life without a
 * gap.
 */
struct stint {
    uint64_t left, ready, entered, left_again;
    uint64_t address; /* of a futex */
    const char *process_name;
    uint32_t thread, old_thread;
    uint32_t stack, runnable_stack;
    uint32_t wake;     /* 0 if none was seen */
    uint32_t variable; /* the location that names `address`, or 0 */
    uint32_t charged;  /* of the time before `entered`: the kernel counts switching as CPU time */
    uint16_t cpu;
    uint8_t kind, operation, value, evidence;
    uint8_t state, reason; /* in which it left, as in struct etl_switch */
    int8_t priority;
    bool is_first;    /* `left` is the start of the thread or of the trace */
    bool switched_in; /* else the trace began with it running, or ended first */
    bool unfinished;  /* it was still off the CPU at the end */
    bool is_idle;
};

struct wake {
    uint64_t time;
    uint32_t thread; /* the waker; 0 for an interrupt, or a thread that is not recorded */
    uint32_t stack;
    bool in_interrupt;
};

struct waiting {
    GArray *stints, *wakes;
    uint64_t wait_time, inactive_time;
    GArray *busy_times;        /* of uint64_t: for how long 0, 1, 2... threads were running */
    bool has_compact_switches; /* of Windows, which are not read */
};

const char *waiting_kind_name(enum wait_kind kind);

static inline struct span stint_blocked(const struct stint *stint)
{
    return (struct span){stint->left, MIN(stint->ready, stint->entered - stint->charged)};
}

static inline struct span stint_runnable(const struct stint *stint)
{
    return (struct span){stint_blocked(stint).until, stint->entered - stint->charged};
}
