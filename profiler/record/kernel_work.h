/* Counts what the kernel has done for the recording, from the events that it delivers. */
#pragma once

#include "base/task_event.h"

/* Starts zeroed, but for the first. */
struct kernel_work {
    uint64_t timer_period;
    uint64_t sampled_time; /* that the timer's samples stand for */
    uint64_t samples;      /* of any source */
    uint64_t wait_stacks;
    uint64_t switches; /* out */
    uint64_t gaps[64]; /* how many of those took each length of time until the next switch in */
    uint64_t switch_records, wake_records;
    uint64_t forks;
    uint64_t last_out[64]; /* by CPU */
};

void kernel_work_take(struct kernel_work *work, const struct task_event *event);

/*
 * How many switches since `before` have stopped a timer and started one, which takes `price`. In
 * the others, the next task took over the running timer.
 */
uint64_t kernel_work_restarts(const struct kernel_work *work, const struct kernel_work *before,
                              uint64_t price);
