/* Counts what the kernel has done for the recording, from the events that it delivers. */
#pragma once

#include "base/task_event.h"

/* Starts zeroed, but for the first. */
struct kernel_work {
    uint64_t timer_period;
    uint64_t sampled_time; /* that the timer's samples stand for */
    uint64_t samples;      /* of any source */
    uint64_t wait_stacks;
    uint64_t switches;  /* out */
    uint64_t handovers; /* of those, straight to a task that took over the running timer */
    uint64_t switch_records, wake_records;
    uint64_t forks;
    uint64_t last_out[64]; /* by CPU */
};

void kernel_work_take(struct kernel_work *work, const struct task_event *event);
