/* The CPU time that the kernel charged, and how much of it the samples cover. */
#pragma once

#include "base/time_units.h"
#include "profiler/analysis/model/sampling.h"
#include "profiler/trace/meta.h"

/* Any run misses a sample or two, which needs no cause. */
#define PERIODS_MISSED_AT_THE_ENDS 2

/* Starting and ending a very short process takes up to about a quarter of its resource usage. */
#define MOST_USUAL_OUTSIDE_SHARE 0.4
#define LEAST_NOTABLE_OUTSIDE_NS (10 * MS)

/* A stretch in which a thread was charged `unsampled` more than its samples stand for. */
struct shortfall {
    uint64_t from, until, unsampled;
    uint32_t thread;
};

/* The reasons for which CPU time has no samples. */
enum gap_kind {
    GAP_SHORT_TASKS,
    GAP_LOST,
    GAP_THROTTLED,
    GAP_PARTIAL_PERIODS, /* each thread leaves one on every CPU that it has run on */
    GAP_STOLEN,          /* by a hypervisor: the task clock counts it, but it is no CPU time */
    GAP_KERNEL,
    GAP_SWITCHING, /* the timer is off while the kernel switches threads and records that */
    GAP_UNREAD,    /* the file is unfinished or damaged */
    GAP_UNEXPLAINED,
    GAP_HIDDEN, /* the kernel allows no events on the process, so it is not in the task clock */
    GAP_KIND_COUNT,
};

struct gap {
    uint32_t thread;
    uint32_t stack; /* one marker */
    uint64_t time;
    uint64_t from, until; /* within which it lies */
};

/* The kernel's own figures, against which the samples are checked. */
struct charges {
    uint64_t task_clock;             /* NO_TIME if the trace has none */
    struct period_sum untimed;       /* the samples after its last reading */
    uint64_t user_time, system_time; /* the command's resource usage, or NO_TIME */
    uint64_t switches_off_time;      /* NO_TIME if they stayed on */
    uint32_t switch_rate;
    struct meta_cost cost; /* zeroed if it was not measured */
    struct meta_whole_run whole_run;
    struct meta_hidden hidden; /* over all runs */
    struct meta_stops stops;   /* likewise */
    struct meta_contention contention;
    GArray *shortfalls;
};

/* Where the CPU time went: `sampled` and the gaps but GAP_STOLEN add up to `total`. */
struct account {
    uint64_t cpu_time; /* what the kernel charged, or failing that what was sampled */
    uint64_t total;    /* of which shares are taken: `cpu_time`, or `sampled` if that is more */
    uint64_t sampled;
    uint64_t gaps[GAP_KIND_COUNT];
    uint64_t outside;                 /* in the resource usage, but not in `cpu_time` */
    GArray *gap_list;                 /* of struct gap: where `gaps` lie, but for GAP_STOLEN */
    GArray *thefts;                   /* likewise, of GAP_STOLEN */
    const char *why_steal_is_unknown; /* NULL if stolen time can be told from CPU time */
    uint64_t spin_time;
    uint64_t profiling_time; /* that samples have shown in the kernel's work for the recording */
};
