/*
 * The records of a Windows kernel trace that describe processes, threads, images, samples,
 * switches and faults.
 *
 * A write takes the record's time, or 0 for "right after the record before". A parse accepts every
 * version since Windows 7 and both pointer sizes, and fails only on a payload that is too short.
 * Parsed text lives in the caller's string chunk.
 */
#pragma once

#include "profiler/trace/etl.h"

/* Windows' STILL_ACTIVE, which also stands for a status that could not be had. */
#define ETL_NO_EXIT_STATUS 259

struct etl_process {
    uint64_t key; /* differs between processes that had the same pid */
    uint32_t pid, parent_pid, uid;
    int32_t exit_status;
    const char *name;
    const char *command_line; /* "" if unknown */
};

struct etl_thread {
    uint32_t pid, tid;
    const char *name;
};

struct etl_image {
    uint64_t base, size;
    uint32_t pid; /* 0: the kernel, present in every process */
    const char *path;
};

#define ETL_SOURCE_TIMER 0

struct etl_collection {
    uint32_t source;
    uint32_t interval; /* 100 ns for the timer, else events */
    const char *name;
};

struct etl_cpu_config {
    uint32_t mhz, cpu_count, memory_mb, page_size;
    const char *host;
};

/* What fits a buffer together with its sample. Larger records and our own arrays hold fewer. */
#define ETL_MAX_FRAMES 8175
#define ETL_MAX_OTHER_FRAMES 7000

static inline bool etl_is_file_name(uint16_t hook)
{
    return hook == ETL_HOOK_FILE_NAME || hook == ETL_HOOK_FILE_CREATE ||
           hook == ETL_HOOK_FILE_DELETE || hook == ETL_HOOK_FILE_RUNDOWN;
}

enum {
    ETL_SAMPLE_IN_DPC = 1,
    ETL_SAMPLE_IN_ISR = 2,
};

struct etl_sample {
    uint64_t address;
    uint32_t tid;
    uint16_t source;
    uint8_t flags; /* of a timer sample from Windows */
    uint64_t
        period; /* 0: its source's. Else it follows the usual payload, and takes one frame's room */
};

enum etl_thread_state {
    ETL_THREAD_READY = 1,
    ETL_THREAD_RUNNING = 2,
    ETL_THREAD_STANDBY = 3,
    ETL_THREAD_TERMINATED = 4,
    ETL_THREAD_WAITING = 5,
    ETL_THREAD_DEFERRED_READY = 7,
};

/* In our traces, thread 0 is whichever one is not recorded. */
struct etl_switch {
    uint32_t new_tid, old_tid;
    uint8_t old_state, old_wait_reason;
    int8_t new_priority;
};

struct etl_ready {
    uint32_t tid;
    bool in_interrupt;
};

/* Logged at its end. */
struct etl_fault {
    uint64_t start_ticks; /* in our traces the record's own, if it is unknown */
    uint64_t file_offset, address;
    uint64_t file_key; /* see struct etl_file; 0 for swap */
    uint32_t tid, bytes;
};

struct etl_file {
    uint64_t key;
    const char *path;
};

/* A stack to be written. */
struct etl_frames {
    uint32_t pid, tid;
    const uint64_t *frames; /* leaf first */
    size_t depth;           /* 0: none */
};

/* A Stack record, a reference to a stack key, or a key's definition. */
struct etl_stack {
    uint64_t owner_ticks; /* with `tid`, names the sample; not in a definition */
    uint32_t pid, tid;
    uint64_t key;
    size_t depth;
    struct cursor frames; /* leaf first */
    uint8_t frame_size;
};

void etl_write_process(EtlWriter *writer, enum etl_hook hook, uint64_t ticks,
                       const struct etl_process *process);
void etl_write_thread(EtlWriter *writer, enum etl_hook hook, uint64_t ticks,
                      const struct etl_thread *thread);
void etl_pack_image(GByteArray *out, enum etl_hook hook, const struct etl_image *image);
void etl_write_image(EtlWriter *writer, enum etl_hook hook, uint64_t ticks,
                     const struct etl_image *image);
void etl_write_collection(EtlWriter *writer, enum etl_hook hook, uint64_t ticks,
                          const struct etl_collection *collection);
void etl_write_cpu_config(EtlWriter *writer, const struct etl_cpu_config *config);
void etl_write_rundown_complete(EtlWriter *writer);

/* Writes the sample and, if `depth` is not 0, its stack right behind it in the same buffer. */
void etl_write_sample(EtlWriter *writer, uint32_t cpu, uint64_t ticks, uint32_t pid,
                      const struct etl_sample *sample, const uint64_t *frames, size_t depth);

/* These three likewise, and return the time that the record got. */
uint64_t etl_write_switch(EtlWriter *writer, uint32_t cpu, uint64_t ticks,
                          const struct etl_switch *change, const struct etl_frames *stack);
uint64_t etl_write_ready(EtlWriter *writer, uint32_t cpu, uint64_t ticks,
                         const struct etl_ready *ready, const struct etl_frames *stack);
uint64_t etl_write_fault(EtlWriter *writer, uint32_t cpu, uint64_t ticks,
                         const struct etl_fault *fault, const struct etl_frames *stack);

/* The stack of a record that was written without it, a moment ago and on the same CPU. */
void etl_write_late_stack(EtlWriter *writer, uint32_t cpu, uint64_t owner_ticks,
                          const struct etl_frames *stack);
void etl_write_file_name(EtlWriter *writer, const struct etl_file *file);

bool etl_parse_process(const struct etl_record *record, GStringChunk *text,
                       struct etl_process *process);
bool etl_parse_thread(const struct etl_record *record, GStringChunk *text,
                      struct etl_thread *thread);
bool etl_parse_image(const struct etl_record *record, GStringChunk *text, struct etl_image *image);
bool etl_parse_collection(const struct etl_record *record, GStringChunk *text,
                          struct etl_collection *collection);
bool etl_parse_sample(const struct etl_record *record, struct etl_sample *sample);
bool etl_parse_switch(const struct etl_record *record, struct etl_switch *change);
bool etl_parse_ready(const struct etl_record *record, struct etl_ready *ready);
bool etl_parse_fault(const struct etl_record *record, struct etl_fault *fault);
bool etl_parse_file(const struct etl_record *record, GStringChunk *text, struct etl_file *file);
bool etl_parse_stack(const struct etl_record *record, struct etl_stack *stack);

/* Copies the stack's `depth` frames. */
void etl_stack_frames(const struct etl_stack *stack, uint64_t *frames);

/* Such as "Process/Start", or NULL for a hook that we do not know. */
const char *etl_hook_name(uint16_t hook);
