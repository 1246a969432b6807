/*
 * Our own records: all that a Linux recording knows and a Windows kernel trace has no place for.
 *
 * Each is a TraceLogging event of the provider "Truecycle". Events and fields are matched by name,
 * so either can be added without a new format version: a reader skips what it does not know, and a
 * field that a file lacks reads as 0 or "". Times are nanoseconds.
 */
#pragma once

#include "profiler/trace/etl_writer.h"

/* Rises only when an older reader would misread a newer file. */
#define META_FORMAT_VERSION 1

/* Counter samples carry a source number from here on, clear of those that Windows has named. */
#define FIRST_COUNTER_SOURCE 64

/* The trace's number for the source of a PMU record, where 0 is the timer in both. */
static inline uint16_t meta_source_number(uint32_t record_source)
{
    return record_source ? (uint16_t)(FIRST_COUNTER_SOURCE + record_source - 1) : 0;
}

/* The kernel's half of the address space counts as one module, with offsets from here. */
#define KERNEL_BASE UINT64_C(0xFFFF000000000000)
#define KERNEL_MODULE_ID 1

/* A stack that did not reach its root ends in one of these in place of an address. */
enum stack_break {
    STACK_WHOLE,
    STACK_TOO_DEEP,
    STACK_UNREADABLE,
    STACK_NO_RULE,
    STACK_UNMAPPED,
    STACK_BAD_FRAME,
    STACK_32_BIT,
    STACK_SIGNAL_STACK,
    STACK_BREAK_COUNT,
    STACK_BREAK_LIMIT = 256, /* values below this are reserved for breaks */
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
    uint32_t own_periods;   /* as in struct pmu_sampler_facts */
    uint32_t counting_only; /* written by `stat` */
    uint32_t attached; /* to processes, a cgroup or the system, which `command` then describes */
    uint32_t system_wide;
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
};

/* A reading of all counters, each with its total and its running time so far. */
struct meta_counts {
    uint64_t cpu_time;
    struct meta_array values, running; /* uint64_t */
    uint32_t ends_interval;            /* of `stat -I` */
};

/* CPU time withheld during the run: by the hypervisor from the machine, and by cgroup quotas. */
struct meta_contention {
    uint64_t busy, steal, throttled, throttled_periods;
};

struct meta_module {
    uint32_t id;
    const char *path, *build_id;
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
    struct meta_array text; /* bytes */
};

/* Offset i has the next depths[i] frames, the innermost inlined one first. */
struct meta_symbols {
    uint32_t module;
    struct meta_array offsets;                 /* uint64_t */
    struct meta_array depths;                  /* uint8_t */
    struct meta_array functions, files, lines; /* uint32_t, one a frame */
    struct meta_array homes; /* likewise: the file to which a local function belongs */
};

/* Code without a symbol, and the ELF address at which its function starts. */
struct meta_unnamed {
    uint32_t module;
    struct meta_array offsets, starts; /* uint64_t */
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
};

/* CPU time so far: of all recorded tasks together, and of each thread that ran since the last. */
struct meta_cpu_time {
    uint64_t total;
    uint64_t frame_pointer_stacks; /* so far: those that needed a frame pointer somewhere */
};

struct meta_thread_times {
    struct meta_array tids;  /* uint32_t */
    struct meta_array times; /* uint64_t */
};

/* Switch records were turned off at this rate a second, so thread times stop here. */
struct meta_switches_off {
    uint32_t rate;
};

/* A ring was full. `samples` tells timer samples from all other records. */
struct meta_loss {
    uint32_t samples;
    uint64_t count;
    uint64_t duration; /* the loss lies within this time before the record */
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

enum meta_kind {
    META_FORMAT,
    META_MACHINE,
    META_RECORDING,
    META_MODULE,
    META_MAPPING,
    META_EXEC,
    META_PROGRAM,
    META_STRINGS,
    META_SYMBOLS,
    META_UNNAMED,
    META_NAMING,
    META_GENERATED,
    META_CPU_TIME,
    META_THREAD_TIMES,
    META_SWITCHES_OFF,
    META_LOSS,
    META_THROTTLE,
    META_USAGE,
    META_COUNTER,
    META_RUN, /* starts one; `stat -r` writes several, each with totals from 0 */
    META_COUNTS,
    META_CONTENTION,
    META_FINISHED, /* the last record of a whole trace */
    META_KIND_COUNT,
};

struct meta {
    enum meta_kind kind;
    union {
        struct meta_format format;
        struct meta_machine machine;
        struct meta_recording recording;
        struct meta_module module;
        struct meta_mapping mapping;
        struct meta_program program;
        struct meta_strings strings;
        struct meta_symbols symbols;
        struct meta_unnamed unnamed;
        struct meta_naming naming;
        struct meta_generated generated;
        struct meta_cpu_time cpu_time;
        struct meta_thread_times thread_times;
        struct meta_switches_off switches_off;
        struct meta_loss loss;
        struct meta_throttle throttle;
        struct meta_usage usage;
        struct meta_counter counter;
        struct meta_counts counts;
        struct meta_contention contention;
    };
};

/* The arrays of one event must stay below this many bytes together. */
#define META_MAX_ARRAY_BYTES 60000

/* Packs a whole record, ready for etl_writer_commit(). */
void meta_pack(const struct meta *meta, GByteArray *out);

/* `ticks` 0 means right after the record before. */
void meta_write(EtlWriter *writer, uint64_t ticks, const struct meta *meta);

/* Writes all that is pending, and then Finished, so that a file cut anywhere lacks it. */
bool meta_write_finished(EtlWriter *writer, GError **error);

/*
 * False unless the record is an event of ours that this version knows. Text is kept in `text`;
 * arrays are allocated and added to `arrays`, which must free with g_free().
 */
bool meta_parse(const struct etl_record *record, GStringChunk *text, GPtrArray *arrays,
                struct meta *meta);
