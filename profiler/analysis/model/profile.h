/*
 * A trace, loaded: the same model whether Linux or Windows wrote it.
 *
 * Things refer to each other by index, and index 0 of each kind means "none" or "unknown". Stacks
 * form a tree of locations from the root, so a sample holds one number. Times are nanoseconds since
 * the start of the trace. All text is valid UTF-8, comes from the trace, and must not be trusted.
 */
#pragma once

#include "pmu/diagnosis.h"
#include "profiler/trace/etl_reader.h"
#include "profiler/trace/kernel_records.h"
#include "profiler/trace/meta.h"

#define NO_TIME UINT64_MAX

struct profile_module {
    const char *name, *path, *build_id;
    const char *names_source, *names_file, *names_problem; /* as in struct meta_naming */
    bool is_kernel;
    uint32_t id; /* in the trace */
    const char *names_tried;
    const char *language; /* as in struct meta_module; may be NULL */
    bool has_bias;
    uint64_t bias;
};

enum function_kind {
    FUNCTION_NAMED,
    FUNCTION_UNNAMED, /* shown as module+offset */
    FUNCTION_MARKER,  /* no code: says why a stack ends, or why time has no samples */
};

struct function {
    const char *name;
    uint32_t module;
    enum function_kind kind;
    const char *home; /* the source file of a local function, or NULL */
};

struct frame {
    uint32_t function;
    uint32_t line;
    const char *file; /* NULL if unknown */
};

/* An instruction. All its frames but the last are inlined. */
struct location {
    uint64_t offset;
    uint32_t module;
    uint32_t first_frame, depth; /* the innermost first */
    bool spins;                  /* it lies in a loop that only waits */
};

struct stack_node {
    uint32_t caller;
    uint32_t location;
};

struct profile_process {
    uint32_t pid, parent_pid;
    uint32_t parent;                       /* 0 if it is not in the trace */
    const char *name;                      /* after its last exec */
    const char *executable, *command_line; /* NULL if unknown */
    uint64_t start, end;                   /* NO_TIME if outside the trace */
    int32_t exit_status;                   /* ETL_NO_EXIT_STATUS if unknown */
    uint64_t cpu_time;                     /* NO_TIME if unknown */
    uint64_t samples;
    bool is_redacted; /* see redact.h */
};

struct profile_thread {
    uint32_t tid;
    uint32_t process;
    const char *name;
    uint64_t start, end;
    uint64_t cpu_time;
    uint64_t samples;
    uint64_t switched_time;            /* its last total from switch records */
    uint64_t untimed_samples;          /* taken after that total */
    uint64_t wait_time, inactive_time; /* blocked; runnable but not running */
    uint64_t stolen_time;              /* in its task clock, but not in `cpu_time` */
};

/* A module in a process; process 0 stands for the kernel. */
struct image {
    uint64_t address, size, file_offset;
    uint64_t start, end; /* NO_TIME if outside the trace */
    uint32_t process, module;
};

enum source_kind {
    SOURCE_SAMPLED, /* the timer or a counter */
    SOURCE_WAIT,
    SOURCE_WALL, /* the timer, and all time off the CPU */
    SOURCE_FAULTS,
};

struct source {
    enum source_kind kind;
    uint32_t id; /* in the trace */
    const char *name;
    uint64_t period; /* nanoseconds for the timer, else events; 0 if unknown */
    uint64_t samples;
    double weight; /* of one sample: seconds for the timer, else events */
    double total;  /* of all its weights */
    bool in_seconds;
};

struct counter {
    struct meta_counter about;
    enum pmu_role role;
    uint32_t source; /* of its samples; 0 if it was only counted */
    uint64_t throttles, throttled_time;
};

/* One run of the command. A recording has one, and `stat -r` several. */
struct run {
    uint64_t start, end;
    uint64_t cpu_time;       /* of the task clock, at the last reading */
    uint64_t hidden_time;    /* beside that, in processes that could not be counted */
    uint64_t stolen_time;    /* in the task clock, but taken by a hypervisor; only for `stat` */
    struct meta_usage usage; /* all NO_TIME if unknown */
    struct pmu_diagnosis *diagnoses; /* by counter */
};

/* The totals at the end of one interval of `stat -I`. */
struct interval {
    uint32_t run;
    uint64_t end; /* since the start of the run */
    struct pmu_totals totals;
};

#define TIMER_SOURCE 0

struct sample {
    uint64_t time;
    uint64_t address;
    const char *process_name; /* at that time */
    uint32_t stack;           /* just the leaf, without `has_stack` */
    uint32_t thread;
    uint16_t cpu;
    uint16_t source;
    uint8_t stack_break;
    uint8_t flags; /* as in struct etl_sample */
    bool has_stack;
    bool is_idle;
};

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

/* A major page fault. */
struct fault {
    uint64_t time, duration; /* the latter may be NO_TIME */
    uint64_t address, file_offset, file_key;
    const char *file; /* NULL for swap, or if unknown */
    const char *process_name;
    uint32_t thread, stack, bytes;
    uint16_t cpu;
};

struct mark {
    uint64_t time, end; /* the same for an instant */
    const char *text;
    uint32_t thread, stack;
    bool is_span;
    bool lacks_start; /* `time` is then 0 */
};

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
    GAP_STOLEN, /* by a hypervisor: the task clock counts it, but it is no CPU time */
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

struct span {
    uint64_t from, until;
};

struct losses {
    uint64_t samples, records;
    uint64_t first_time, last_time;
    uint64_t throttles, throttled_time;
};

/* The kernel's own figures, against which the samples are checked. */
struct charges {
    uint64_t task_clock; /* NO_TIME if the trace has none */
    uint64_t untimed_samples;
    uint64_t user_time, system_time; /* the command's resource usage, or NO_TIME */
    uint64_t switches_off_time;      /* NO_TIME if they stayed on */
    uint32_t switch_rate;
};

/* Where the CPU time went: `sampled` and the gaps but GAP_STOLEN add up to `total`. */
struct account {
    uint64_t cpu_time; /* what the kernel charged, or failing that what was sampled */
    uint64_t total;    /* of which shares are taken: `cpu_time`, or `sampled` if that is more */
    uint64_t sampled;
    uint64_t gaps[GAP_KIND_COUNT];
    uint64_t outside; /* in the resource usage, but not in `cpu_time` */
};

typedef struct profile {
    bool is_ours; /* else `machine` and `recording` are empty */
    bool finished;
    struct etl_access access;
    struct log_header header;
    struct etl_damage damage;
    struct meta_machine machine;
    struct meta_recording recording;
    uint64_t duration;
    uint64_t begin, end; /* of the recording proper, which follows an attach */
    bool has_waits, has_wakers, has_faults;
    bool has_compact_switches; /* of Windows, which are not read */
    bool asked_for_samples;    /* as Windows' header says */
    uint64_t
        last_activity; /* the time of the last kernel record that is no sample and no rundown */
    struct meta_window window;
    struct meta_whole_run whole_run;
    struct meta_hidden hidden; /* over all runs, like the next three */
    struct meta_left_out left_out;
    struct meta_outlived outlived;
    bool is_cut_short;
    int32_t pacer_status; /* as in struct meta_pacer, of the last run; 0 without one */
    struct meta_faults fault_totals;
    uint64_t size_limit; /* 0 unless it ended the recording */
    uint64_t marks_dropped;
    bool marks_were_full;
    uint64_t wait_time, inactive_time, spin_time;
    struct losses losses;
    struct charges charges;
    struct account account;
    struct meta_contention contention;
    uint64_t frame_pointer_stacks;
    GStrv symbol_paths; /* may be NULL */

    GStringChunk *text;
    GArray *modules, *functions, *frames, *locations, *stacks;
    GArray *processes, *threads, *sources, *samples, *gaps;
    GArray *counters, *runs, *intervals;
    GArray *stints, *wakes, *faults, *marks, *shortfalls, *images;
    GArray *thefts;     /* of struct gap: those of GAP_STOLEN, which are not among `gaps` */
    GArray *lost_spans; /* of struct span: when samples were lost */
    GArray *busy_times; /* of uint64_t: for how long 0, 1, 2... threads were running */
} Profile;

Profile *profile_load(const char *path, GError **error);

/* The same, with names from these directories for the modules that lack them. */
Profile *profile_load_named(const char *path, char *const *symbol_paths, GError **error);

void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* With only its "none" entries and the timer. */
Profile *profile_new(void);

/* A stack of one marker frame. */
uint32_t profile_add_marker(Profile *profile, const char *name);

/* The status other than 0 with which the command ended, or else 0. */
int32_t profile_failure_status(const Profile *profile);

/* The timer, unless Windows sampled only counters. */
uint32_t profile_main_source(const Profile *profile);

/* The index of the source of this kind, or 0 if the trace has none. */
uint32_t profile_source_of_kind(const Profile *profile, enum source_kind kind);

/* The stack without its kernel frames, unless it has no others. */
uint32_t profile_user_stack(const Profile *profile, uint32_t stack);

const char *profile_keep(Profile *profile, const char *text);

#define PROFILE_ACCESSOR(name, type, array)                                                        \
    static inline struct type *name(const Profile *profile, size_t index)                          \
    {                                                                                              \
        return &g_array_index(profile->array, struct type, index);                                 \
    }
PROFILE_ACCESSOR(profile_module, profile_module, modules)
PROFILE_ACCESSOR(profile_function, function, functions)
PROFILE_ACCESSOR(profile_frame, frame, frames)
PROFILE_ACCESSOR(profile_location, location, locations)
PROFILE_ACCESSOR(profile_stack, stack_node, stacks)
PROFILE_ACCESSOR(profile_process, profile_process, processes)
PROFILE_ACCESSOR(profile_thread, profile_thread, threads)
PROFILE_ACCESSOR(profile_source, source, sources)
PROFILE_ACCESSOR(profile_sample, sample, samples)
PROFILE_ACCESSOR(profile_gap, gap, gaps)
PROFILE_ACCESSOR(profile_theft, gap, thefts)
PROFILE_ACCESSOR(profile_counter, counter, counters)
PROFILE_ACCESSOR(profile_run, run, runs)
PROFILE_ACCESSOR(profile_interval, interval, intervals)
PROFILE_ACCESSOR(profile_stint, stint, stints)
PROFILE_ACCESSOR(profile_wake, wake, wakes)
PROFILE_ACCESSOR(profile_fault, fault, faults)
PROFILE_ACCESSOR(profile_mark, mark, marks)
PROFILE_ACCESSOR(profile_image, image, images)
PROFILE_ACCESSOR(profile_shortfall, shortfall, shortfalls)

/* How much of `from` to `until` lies in the span. */
static inline uint64_t span_overlap(struct span span, uint64_t from, uint64_t until)
{
    return MIN(until, span.until) > MAX(from, span.from)
               ? MIN(until, span.until) - MAX(from, span.from)
               : 0;
}

static inline struct span stint_blocked(const struct stint *stint)
{
    return (struct span){stint->left, MIN(stint->ready, stint->entered - stint->charged)};
}

static inline struct span stint_runnable(const struct stint *stint)
{
    return (struct span){stint_blocked(stint).until, stint->entered - stint->charged};
}

static inline uint64_t span_length(struct span span)
{
    return span.until - span.from;
}

static inline bool span_holds(struct span span, uint64_t time)
{
    return time >= span.from && time < span.until;
}

/* The part of a task's life that was recorded. */
static inline struct span profile_life(const Profile *profile, uint64_t start, uint64_t end)
{
    uint64_t from = start == NO_TIME ? profile->begin : start;
    return (struct span){from, MAX(from, end == NO_TIME ? profile->end : end)};
}

static inline const struct profile_process *profile_process_of(const Profile *profile,
                                                               uint32_t thread)
{
    return profile_process(profile, profile_thread(profile, thread)->process);
}

/* The innermost frame of a stack. */
static inline const struct frame *profile_leaf(const Profile *profile, uint32_t stack)
{
    uint32_t location = profile_stack(profile, stack)->location;
    return profile_frame(profile, profile_location(profile, location)->first_frame);
}

/* 0 for an estimated wait, which may have been for another lock than its waker released. */
static inline uint32_t stint_waker_stack(const Profile *profile, const struct stint *stint)
{
    return stint->evidence == EVIDENCE_ESTIMATED ? 0 : profile_wake(profile, stint->wake)->stack;
}

/* NULL for location 0. */
static inline const char *profile_variable_name(const Profile *profile, uint32_t location)
{
    return location ? profile_function(
                          profile,
                          profile_frame(profile, profile_location(profile, location)->first_frame)
                              ->function)
                          ->name
                    : NULL;
}

/* Appends an item to one of the profile's arrays, and gives its index. */
#define PROFILE_ADD(array, ...) (g_array_append_vals(array, &(__VA_ARGS__), 1)->len - 1)
