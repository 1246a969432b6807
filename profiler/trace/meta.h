/*
 * Our own records: all that a Linux recording knows and a Windows kernel trace has no place for.
 *
 * Each is a TraceLogging event of the provider "Truecycle". Events and fields are matched by name,
 * so either can be added without a new format version: a reader skips what it does not know, and a
 * field that a file lacks reads as 0 or "". Times are nanoseconds.
 */
#pragma once

#include "base/problems.h"
#include "profiler/trace/etl.h"
#include "profiler/trace/stack_words.h"

/* A trace states the oldest format whose readers understand it, and may raise that as it goes. */
enum meta_format_version {
    META_FORMAT_FIRST = 1,
    META_FORMAT_PERIODS_AND_INTERPRETERS, /* samples with their own period; interpreted frames */
    META_FORMAT_NEWEST = META_FORMAT_PERIODS_AND_INTERPRETERS,
};

/* Counter samples carry a source number from here on, clear of those that Windows has named. */
#define FIRST_COUNTER_SOURCE 64

/* The trace's number for the source of a PMU record, where 0 is the timer in both. */
static inline uint16_t meta_source_number(uint32_t record_source)
{
    return record_source ? (uint16_t)(FIRST_COUNTER_SOURCE + record_source - 1) : 0;
}

/* Why a thread was blocked. The numbers are in the file. */
enum wait_kind {
    WAIT_UNKNOWN, /* in the file: its stack must tell */
    WAIT_FUTEX,   /* in the file: one of the next two */
    WAIT_LOCK,
    WAIT_CONDITION, /* also a join, a barrier or a semaphore */
    WAIT_SLEEP,
    WAIT_DISK,
    WAIT_PIPE,
    WAIT_CHILD,
    WAIT_FAULT,
    WAIT_OTHER,
    WAIT_KIND_COUNT,
};

struct meta_array {
    const void *items;
    size_t count;
};

struct meta_format {
    uint32_t version;
    const char *writer;
};

struct meta_machine {
    const char *host, *kernel, *architecture, *vendor, *cpu, *hypervisor, *generation;
    uint32_t family, model, stepping, cpu_count;
    uint64_t nominal_hz;
};

struct meta_recording {
    const char *command, *backend;
    uint32_t pid;
    uint32_t simulated, kernel_sampled;
    int32_t paranoid;
    uint32_t stack_bytes; /* 0: no stacks */
    uint32_t ring_bytes, wanted_ring_bytes;
    uint32_t counting_only; /* written by `stat` */
    uint32_t attached; /* to processes, a cgroup or the system, which `command` then describes */
    uint32_t system_wide;
    uint32_t timers_on_cpus; /* and not on tasks, as for a cgroup or the system */
    uint32_t waits, faults;
    const char *no_wakers;  /* with `waits`: why there are no ReadyThread records, or "" */
    uint64_t delay;         /* that passed before the trace began */
    uint32_t delay_was_cut; /* by the end, so nothing was recorded */
    uint32_t by_ptrace;     /* threads were stopped for their samples, and there are no counters */
    const char *refusal;    /* then why perf_event was not used, as a clause; "" if by choice */
    const char *enabling;   /* and the sentence that says how to get it */
};

/* What the trace can tell, each 0 or 1, as in struct abilities. */
struct meta_abilities {
    uint32_t cpu_time, stack_roots, names, task_ends, kernel, waits, wakers, faults;
    uint32_t no_readings, no_times, no_cpus;
};

/* The trace was converted from another profiler's file. */
struct meta_origin {
    const char *recorder;       /* with its version, if that is known */
    const char *skipped;        /* the parts of the file that were not read, in words */
    uint32_t copy_bytes;        /* of the stack, for each sample; 0 without copies */
    uint32_t was_cut;           /* the file was unfinished */
    uint32_t left_out_children; /* the target started tasks that were not followed */
    uint32_t kept_only_end;     /* newer records overwrote older ones */
    const char *timer;          /* its name for the event that is the timer, or "" */
};

/* One event of the plan. They are numbered in the order of these records. */
struct meta_counter {
    const char *name, *role, *meaning;
    const char *problem; /* why it is missing, or "" */
    uint32_t type;
    uint64_t config;
    uint32_t user, kernel;
    uint32_t source; /* of its samples; 0 if it is only counted */
    uint32_t takes_turns, one_core_type;
    int32_t fixed_counter;
    uint32_t core_types;            /* with `one_core_type`: a bit for each, or 0 if not known */
    uint32_t slot_part, slots_each; /* as in struct pmu_event */
};

/* What one type of core of a hybrid CPU has counted since the last such record. Counts follows. */
struct meta_core_counts {
    uint32_t core_type;
    const char *name;
    uint64_t cpu_time;
    struct meta_array values, running; /* uint64_t */
};

/* A reading of all counters, each with its total and its running time so far. */
struct meta_counts {
    uint64_t cpu_time;
    struct meta_array values, running; /* uint64_t */
    uint32_t ends_interval;            /* of `stat -I` */
};

/* CPU time withheld during the run: by the hypervisor, by cgroup quotas, and by other threads. */
struct meta_contention {
    uint64_t busy, steal, throttled, throttled_periods;
    uint64_t preempted; /* for which threads waited for a CPU that they had had to give up */
};

struct meta_module {
    uint32_t id;
    const char *path, *build_id;
    const char *language; /* "go" or "rust" where the file shows it, else "" */
    uint32_t kind;        /* enum frame_kind */
};

/* Replaces whatever the process had at these addresses. */
struct meta_mapping {
    uint32_t pid, module;
    uint64_t start, size, file_offset;
};

/* META_EXEC empties the process's address space; META_PROGRAM then names what it runs. */
struct meta_program {
    uint32_t pid;
    const char *executable;
};

/* Zero-terminated UTF-8 strings, numbered from `first`. String 0 is "none". */
struct meta_strings {
    uint32_t first;
    uint32_t module;        /* the only one whose names use them */
    struct meta_array text; /* bytes */
};

/* Offset i has the next depths[i] frames, the innermost inlined one first. */
struct meta_symbols {
    uint32_t module;
    struct meta_array offsets;                 /* uint64_t */
    struct meta_array depths;                  /* uint8_t */
    struct meta_array functions, files, lines; /* uint32_t, one a frame */
    struct meta_array homes;    /* likewise: the file to which a local function belongs */
    struct meta_array variants; /* likewise: its parameters, or what else tells it from namesakes */
    struct meta_array start_lines;
};

/* The call at each offset leads to functions that were folded into one, and means this of them. */
struct meta_calls {
    uint32_t module;
    struct meta_array offsets;                    /* uint64_t */
    struct meta_array folds, functions, variants; /* uint32_t: strings */
};

/* Code without a symbol, and the ELF address at which its function starts. */
struct meta_unnamed {
    uint32_t module;
    struct meta_array offsets, starts; /* uint64_t */
};

/* The machine code of a hot function, or of a hot piece of a large one. */
struct meta_code {
    uint32_t module, machine; /* the latter as in an ELF header */
    uint64_t offset, address; /* of its first byte: in the file, and at link time */
    uint64_t function_address, function_size;
    struct meta_array bytes;
    /* uint32_t: from each place in `bytes` on, its line, and its function if that was inlined */
    struct meta_array places, files, lines, functions;
    struct meta_array calls,
        callees; /* uint32_t: a place that leaves the function, and for where */
};

/* Where a module's names come from, or why it has none. A later one replaces an earlier one. */
struct meta_naming {
    uint32_t module;
    const char *source, *file, *problem;
    const char *tried; /* a line for each place that was turned down */
    uint32_t has_bias;
    uint64_t bias; /* ELF address less file offset, which a debug file alone does not tell */
};

/* Generated code. It has this name from `since` on: in ticks, or 0 if that is not known. */
struct meta_generated {
    uint32_t module;
    uint64_t address, since;
    const char *name;
    const char *file; /* empty, and the line 0, if it is unknown */
    uint32_t line;
};

/* CPU time so far: of all recorded tasks together, and of each thread that ran since the last. */
struct meta_cpu_time {
    uint64_t total;
    uint64_t frame_pointer_stacks; /* so far: those that needed a frame pointer somewhere */
};

struct meta_thread_times {
    struct meta_array tids;  /* uint32_t */
    struct meta_array times; /* uint64_t */
    struct meta_array cpus;  /* uint32_t: on how many it has run */
};

/* Switch records were turned off at this rate a second, so thread times stop here. */
struct meta_switches_off {
    uint32_t rate;
};

/* Events were given up, because each of `inherited` made every new task slower to start. */
struct meta_dropped {
    uint32_t details, brisk; /* which, as in sampler.h */
    uint32_t inherited;
};

/* What the kernel's work for us is estimated to have taken of `cpu_time`, by its cause. */
struct meta_cost {
    uint64_t cpu_time;
    uint64_t samples, switches, tasks;
};

/* A ring was full. `samples` tells timer samples from all other records. */
struct meta_loss {
    uint32_t samples;
    uint64_t count;
    uint64_t duration; /* the loss lies within this time before the record */
    uint64_t period;   /* of those samples; 0 for the usual one */
};

struct meta_throttle {
    uint32_t source;
    uint64_t count, duration;
};

/* The command's resource usage, as its parent was told. */
struct meta_usage {
    uint64_t user_time, system_time;
    uint64_t switches;
};

/* Code inside a loop that only waits, as its pause instruction shows. */
struct meta_spins {
    uint32_t module;
    struct meta_array offsets; /* uint64_t */
};

/* More about the waits that ended with a stack, in the order of their switch-ins. */
struct meta_waits {
    struct meta_array ticks;             /* uint64_t: of the switch-in */
    struct meta_array addresses;         /* uint64_t: the system call's first argument */
    struct meta_array operations, kinds; /* uint8_t: the low byte of its second; enum wait_kind */
    struct meta_array values;  /* uint8_t: the low byte of its third, which a futex expects */
    struct meta_array sampled; /* uint8_t: 1 if the stack is from /proc */
};

/* The same, with the stack, for a thread that has been blocked for long or is so at the end. */
struct meta_blocked {
    uint32_t tid, kind, operation, value, sampled;
    uint64_t address;
    struct meta_array frames; /* uint64_t */
};

/* An address of a wait lies in a module's data. Its name is in Symbols, under this offset. */
struct meta_variable {
    uint32_t pid, module;
    uint64_t address, offset;
};

/* Page faults since the last such record. */
struct meta_faults {
    uint64_t minor, major;
};

struct meta_mark {
    uint32_t tid, kind; /* as in truecycle/mark.h */
    uint32_t dropped;   /* marks before it that found no room */
    uint64_t ticks;
    const char *text;
    struct meta_array frames; /* uint64_t */
};

/* The trace is the end of a longer recording. Totals count from its own start. */
struct meta_window {
    uint64_t keep, skipped;
};

/* The trace is one window of `record --every`. */
struct meta_series {
    uint64_t recording; /* tells one run of the recorder from another: its start, since 1970 */
    uint64_t number, every;
};

/* Windows were read together, and this time before it is missing. All tasks are met anew. */
struct meta_gap {
    uint64_t time;
};

/* The path of a process's cgroup, which tells its container and its service. */
struct meta_cgroup {
    uint32_t pid;
    const char *path;
};

/* In place of Usage after a delay: the command's resource usage and task clock from its start. */
struct meta_whole_run {
    uint64_t usage, task_clock;
};

/* The recording was ended here, because the file had reached its size. */
struct meta_size_limit {
    uint64_t bytes;
};

/* Why a process cannot be profiled. The numbers are in the file. */
enum hidden_cause {
    HIDDEN_CLOSED, /* it is set-uid or unreadable, or has become another user's */
    /* These stand only in the way of ptrace. */
    HIDDEN_DEBUGGED,
    HIDDEN_LEAK_CHECK,
    HIDDEN_32_BIT,
    HIDDEN_NOT,
};

/* CPU time since the last such record, in such processes. */
struct meta_hidden {
    uint64_t time;
    uint32_t processes; /* so far */
    const char *name;   /* of one of them */
    uint32_t cause;     /* for that one */
};

/* What sampling by ptrace has done to the target. */
struct meta_stops {
    uint64_t held_time;        /* for which threads stood still */
    uint32_t doubtful_execs;   /* of programs that may have been denied their set-uid rights */
    uint32_t cut_calls;        /* that may have failed or returned early, and could not be mended */
    uint64_t unaccounted_time; /* a guess, for children whose accounts the kernel did not keep */
    uint32_t was_killed;       /* the process that took the samples, before the end */
};

/* The most that any one process of the target has had resident. One for each run. */
struct meta_peak_memory {
    uint64_t bytes;
    uint32_t
        is_bound; /* it may be what the command had before its exec, as a copy of the recorder */
};

/* Descendants that --no-children left out, and the CPU time that they used meanwhile. */
struct meta_left_out {
    uint64_t time;
    uint32_t processes;
};

/* Processes that were still there when the command had ended. */
struct meta_outlived {
    uint32_t processes;
    uint32_t at_work; /* whether any of them was using the CPU */
    const char *name; /* of one, which was at work if any was */
};

/* The end of a command that only set how long another target was measured. */
struct meta_pacer {
    int32_t status;
};

enum meta_kind {
    META_FORMAT,
    META_MACHINE,
    META_RECORDING,
    META_ABILITIES,
    META_ORIGIN,
    META_MODULE,
    META_MAPPING,
    META_EXEC,
    META_PROGRAM,
    META_STRINGS,
    META_SYMBOLS,
    META_CALLS,
    META_UNNAMED,
    META_CODE,
    META_NAMING,
    META_GENERATED,
    META_CPU_TIME,
    META_THREAD_TIMES,
    META_SWITCHES_OFF,
    META_DROPPED,
    META_COST,
    META_LOSS,
    META_THROTTLE,
    META_USAGE,
    META_COUNTER,
    META_RUN, /* starts one; `stat -r` writes several, each with totals from 0 */
    META_COUNTS,
    META_CORE_COUNTS,
    META_CONTENTION,
    META_SPINS,
    META_WAITS,
    META_BLOCKED,
    META_VARIABLE,
    META_FAULTS,
    META_MARK,
    META_MARKS_FULL, /* their queue was, so some may be missing */
    META_RETIRED,    /* `module.id` is mapped nowhere, and will not be mentioned again */
    META_WINDOW,
    META_SERIES,
    META_GAP,
    META_CGROUP,
    META_SIZE_LIMIT,
    META_WHOLE_RUN,
    META_HIDDEN,
    META_STOPS,
    META_PEAK_MEMORY,
    META_LEFT_OUT,
    META_OUTLIVED,
    META_PACER,
    META_CUT_SHORT, /* by --duration, a signal or the end of a window, while the target ran on */
    META_FINISHED,  /* the last record of a whole trace */
    META_KIND_COUNT,
};

struct meta {
    enum meta_kind kind;
    union {
        struct meta_format format;
        struct meta_machine machine;
        struct meta_recording recording;
        struct meta_abilities abilities;
        struct meta_origin origin;
        struct meta_module module;
        struct meta_mapping mapping;
        struct meta_program program;
        struct meta_strings strings;
        struct meta_symbols symbols;
        struct meta_calls calls;
        struct meta_unnamed unnamed;
        struct meta_code code;
        struct meta_naming naming;
        struct meta_generated generated;
        struct meta_cpu_time cpu_time;
        struct meta_thread_times thread_times;
        struct meta_switches_off switches_off;
        struct meta_dropped dropped;
        struct meta_cost cost;
        struct meta_loss loss;
        struct meta_throttle throttle;
        struct meta_usage usage;
        struct meta_counter counter;
        struct meta_counts counts;
        struct meta_core_counts core_counts;
        struct meta_contention contention;
        struct meta_spins spins;
        struct meta_waits waits;
        struct meta_blocked blocked;
        struct meta_variable variable;
        struct meta_faults faults;
        struct meta_mark mark;
        struct meta_window window;
        struct meta_series series;
        struct meta_gap gap;
        struct meta_cgroup cgroup;
        struct meta_whole_run whole_run;
        struct meta_size_limit size_limit;
        struct meta_hidden hidden;
        struct meta_stops stops;
        struct meta_peak_memory peak_memory;
        struct meta_left_out left_out;
        struct meta_outlived outlived;
        struct meta_pacer pacer;
    };
};

/* The arrays of one event must stay below this many bytes together. */
#define META_MAX_ARRAY_BYTES 60000

/* Packs a whole record, ready for etl_writer_commit(). */
void meta_pack(const struct meta *meta, GByteArray *out);

/* `ticks` 0 means right after the record before. */
void meta_write(EtlWriter *writer, uint64_t ticks, const struct meta *meta);

/* A whole record that was packed elsewhere, as by the symbol helper. */
void meta_write_packed(EtlWriter *writer, const uint8_t *record, size_t size);

/* Also counts it where other ETL readers look for losses. */
void meta_write_loss(EtlWriter *writer, uint32_t cpu, uint64_t ticks, struct meta_loss loss);

/* Writes all that is pending, and then Finished, so that a file cut anywhere lacks it. */
bool meta_write_finished(EtlWriter *writer, GError **error);

/*
 * False unless the record is an event of ours that this version knows. Text is kept in `text`;
 * arrays are allocated and added to `arrays`, which must free with g_free().
 */
bool meta_parse(const struct etl_record *record, GStringChunk *text, GPtrArray *arrays,
                struct meta *meta);

static inline bool meta_changes_addresses(const struct meta *meta)
{
    return meta->kind == META_MAPPING || meta->kind == META_EXEC;
}

/* It cannot be split, and so a stretch of the recording must do without it. `meta` may be NULL. */
static inline bool meta_is_of_whole_run(const struct meta *meta)
{
    return meta && (meta->kind == META_USAGE || meta->kind == META_WHOLE_RUN);
}

/* It tells what stands at some offsets of a module, or has the texts for that. `meta` may be NULL.
 */
static inline bool meta_names_offsets(const struct meta *meta)
{
    return meta &&
           (meta->kind == META_STRINGS || meta->kind == META_SYMBOLS || meta->kind == META_CALLS ||
            meta->kind == META_UNNAMED || meta->kind == META_CODE || meta->kind == META_SPINS);
}

/* 0 behind the end, as for a field that an older trace lacks. */
static inline uint32_t meta_number_at(const struct meta_array *numbers, size_t index)
{
    return index < numbers->count ? ((const uint32_t *)numbers->items)[index] : 0;
}
