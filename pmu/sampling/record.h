/* The records of a ring, decoded. Pointers lead into the ring and last until the next record. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/task_event.h"
#include "pmu/arch.h"

/* Every event has these fields, so that any record's time and event can be found blindly. */
#define PMU_SAMPLE_BASICS                                                                          \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define PMU_SAMPLE_STACKS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* What an event's samples hold beside the basics. */
struct pmu_layout {
    bool has_stacks;
    enum task_event_kind kind;             /* of its samples */
    uint16_t woken_offset;                 /* EVENT_WAKE */
    bool has_kernel_frames, has_registers; /* both go with stacks, but may also come alone */
};

/* 0 for a record too short to have one. */
uint64_t pmu_record_time(const struct perf_event_header *raw);
uint64_t pmu_record_event_id(const struct perf_event_header *raw);

/* Fills all but `cpu` and `source`. False for a malformed record or a kind that we do not use. */
bool pmu_record_decode(const struct perf_event_header *raw, struct pmu_layout layout,
                       struct task_event *record);
