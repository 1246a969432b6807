/*
 * The time before a recording begins.
 *
 * Only the starts and ends of threads are followed meanwhile, so that the recording can take up all
 * that are left, also those that are blocked or have lost their parent.
 */
#pragma once

#include "pmu/target.h"
#include "profiler/record/source/event_source.h"

typedef struct delay Delay;

Delay *delay_start(uint64_t length_ns, const struct pmu_target *target, const GArray *attached);
void delay_free(Delay *delay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delay, delay_free)

void delay_follow(Delay *delay, EventSource *source);

/* How long delay_follow() may be put off: 0 once the delay is over. */
int delay_patience_ms(const Delay *delay);

struct delay_outcome {
    uint64_t passed_ns;
    bool was_cut;       /* the recording ended first */
    const GArray *pids; /* of pid_t: the target's processes, parents first. The delay owns it */
};

struct delay_outcome delay_end(Delay *delay);
