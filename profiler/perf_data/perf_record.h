/* A record that the kernel wrote, or that perf made up in its place, decoded. */
#pragma once

#include "base/task_event.h"
#include "profiler/perf_data/perf_file.h"

struct perf_sample {
    uint64_t address, period;
    struct perf_bytes readings; /* of its own counter or of its group's; see perf_weights.h */
    uint64_t reading_count;
    struct perf_bytes chain;
    uint64_t register_abi;
    struct perf_bytes registers;
    struct cursor stack; /* the valid part */
    bool stack_filled;
};

/* Its pointers lead into the raw record. */
struct perf_record {
    uint32_t type;
    uint16_t misc;
    const struct perf_event *event; /* NULL if it names one that the file lacks */
    uint64_t id;
    bool has_time;
    uint64_t time;
    uint32_t pid, tid, cpu;
    uint32_t generation; /* of a mapping's inode, whose number is soon used again; or 0 */
    union {
        struct perf_sample sample;
        struct event_mapping mmap;
        const char *name;
        struct {
            uint32_t pid, tid;
        } parent;
        uint64_t lost;
        struct {
            uint64_t cookie;
            struct perf_bytes chain;
        } deferred;
    };
};

/* False if the record is too short for its fields. Of other types, only the type is filled in. */
bool perf_record_decode(const struct perf_events *events, const struct perf_raw *raw,
                        struct perf_record *record);

/* Whether it tells of a task or a mapping that was there before the recording. */
bool perf_record_is_initial(const struct perf_record *record);

static inline bool perf_record_is_mapping(const struct perf_record *record)
{
    return record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
}

static inline unsigned perf_record_mode(const struct perf_record *record)
{
    return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* In a virtual machine or a hypervisor, whose addresses are not those of the recorded machine. */
static inline bool perf_record_is_elsewhere(const struct perf_record *record)
{
    return perf_record_mode(record) > PERF_RECORD_MISC_USER;
}
