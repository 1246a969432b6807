/* The records of a ring, decoded. Pointers lead into the ring and last until the next record. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pmu/arch.h"

/* Every event has these fields, so that any record's time and event can be found blindly. */
#define PMU_SAMPLE_BASICS                                                                          \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define PMU_SAMPLE_STACKS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* The most that the kernel copies. */
#define PMU_STACK_BYTES 65528

enum pmu_record_kind {
    PMU_SAMPLE,
    PMU_MMAP,
    PMU_NAME,
    PMU_EXEC,
    PMU_FORK,
    PMU_EXIT,
    PMU_SWITCH_IN,
    PMU_SWITCH_OUT,
    PMU_LOST,
    PMU_THROTTLE,
    PMU_UNTHROTTLE,
    /* These three fill `sample`, like PMU_SAMPLE. */
    PMU_BLOCK, /* the thread is about to leave the CPU */
    PMU_WAKE,  /* it wakes another; also seen if only that other one is recorded */
    PMU_FAULT, /* it has had a major page fault */
};

enum pmu_user_state {
    PMU_USER_NONE, /* a kernel thread, or a sample without stacks */
    PMU_USER_32_BIT,
    PMU_USER_64_BIT,
};

struct pmu_sample {
    uint64_t address;
    uint64_t fault_address; /* PMU_FAULT */
    uint32_t woken_tid;     /* PMU_WAKE */
    bool in_interrupt;      /* PMU_WAKE: the thread only happened to be running */
    bool in_kernel;
    bool has_stacks;
    const uint64_t *kernel_frames; /* leaf first */
    size_t kernel_depth;
    enum pmu_user_state user;
    uint64_t registers[PMU_MAX_REGISTERS]; /* by DWARF number */
    const uint8_t *stack;                  /* from the user SP upwards */
    size_t stack_size;
    bool stack_filled; /* the copy ended for lack of room, not at an unreadable page */
};

struct pmu_mmap {
    uint64_t start, size, file_offset;
    const char *path;
    const uint8_t *build_id;
    size_t build_id_size; /* if 0, the file is known by its inode */
    uint64_t inode;
    bool is_data; /* not executable */
};

struct pmu_lost {
    uint64_t count;
    uint64_t since; /* the time of the ring's last record before the loss */
    bool samples;   /* else records of the ring for everything else */
};

struct pmu_record {
    uint64_t time;
    enum pmu_record_kind kind;
    uint32_t cpu, pid, tid;
    uint32_t source; /* of a sample or a throttle: 0 is the timer, else its index in the plan + 1 */
    uint32_t attachment; /* the thread on which its event was opened */
    union {
        struct pmu_sample sample;
        struct pmu_mmap mmap;
        const char *name; /* PMU_NAME and PMU_EXEC */
        struct {
            uint32_t pid, tid;
        } parent; /* PMU_FORK */
        struct pmu_lost lost;
        bool preempted; /* PMU_SWITCH_OUT: it could have run on */
    };
};

/* What an event's samples hold beside the basics. */
struct pmu_layout {
    unsigned read_words;
    bool has_stacks;
    enum pmu_record_kind kind; /* of its samples */
    uint16_t woken_offset;     /* PMU_WAKE */
};

typedef void pmu_handler(void *context, const struct pmu_record *record);

/* 0 for a record too short to have one. */
uint64_t pmu_record_time(const struct perf_event_header *raw);
uint64_t pmu_record_event_id(const struct perf_event_header *raw);

/* Fills all but `cpu` and `source`. False for a malformed record or a kind that we do not use. */
bool pmu_record_decode(const struct perf_event_header *raw, struct pmu_layout layout,
                       struct pmu_record *record);
