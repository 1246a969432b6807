/*
 * Samples a target, and delivers the records of all CPUs in time order.
 *
 * Each CPU has two rings: a large one for samples, and a small one for everything
 * else, so that stacks never push out a mapping, an exit or a switch. Stacks of waits and faults
 * get a third. Totals are kept by a tally.
 *
 * A task's timer first fires after a whole period, and so does that of each CPU that it moves to.
 * A second, brisk timer can be turned on for tasks that are too short for that.
 *
 * Every new task inherits a copy of each event on each CPU. With many CPUs that is slow, so all but
 * the timer can be given up.
 */
#pragma once

#include "pmu/sampling/glances.h"
#include "pmu/sampling/record.h"
#include "pmu/sampling/tally.h"
#include "pmu/target.h"

struct pmu_sampler_options {
    const PmuPlan *plan; /* without a timer, events are only counted, and tasks followed */
    struct pmu_target target;
    enum pmu_start start; /* any target but a child starts when told */
    bool switches;        /* a record for each switch in and out */
    bool follows_tasks; /* their starts, ends and CPU time count even before it is told to start */
    bool samples_idle;  /* the timer also samples idle CPUs, with kernel frames in any case */
};

/* The events that each new task inherits, over all CPUs. */
struct pmu_inheritance {
    uint32_t all;
    uint32_t brisk;   /* of those, the brisk timer's */
    uint32_t details; /* and those that pmu_sampler_drop_details() would close */
    uint64_t each_ns; /* with `may_drop`: what one costs a new task */
    bool may_drop;    /* only with many CPUs */
    bool is_crowded;  /* by so many threads that the default counters are not sampled at all */
};

/* What the kernel granted. */
struct pmu_sampler_facts {
    struct pmu_inheritance inheritance;
    uint32_t cpu_limit; /* the highest CPU number + 1 */
    uint32_t cpu_count;
    size_t ring_bytes, wanted_ring_bytes; /* of one large ring */
    GArray *attached, *refused; /* of pid_t: running processes, and descendants closed to us */
};

typedef struct pmu_sampler PmuSampler;

PmuSampler *pmu_sampler_open(const struct pmu_sampler_options *options, GError **error);
void pmu_sampler_free(PmuSampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmuSampler, pmu_sampler_free)

const struct pmu_sampler_facts *pmu_sampler_facts(const PmuSampler *sampler);

/* Earlier records are dropped. The threads that they started are added to `newcomers`, unless NULL.
 */
void pmu_sampler_start(PmuSampler *sampler, GArray *newcomers);

/* Makes the epoll instance wake up when a ring is a quarter full. */
void pmu_sampler_watch(PmuSampler *sampler, int epoll_fd);

/*
 * Delivers the records up to the present and returns that time. Whatever a record depends on was
 * written before it, so it has been delivered first, whichever CPU it came from.
 */
uint64_t pmu_sampler_drain(PmuSampler *sampler, task_event_handler *handler, void *context);

/* Ends sampling and delivers the rest, with the losses for which no record was ever written. */
uint64_t pmu_sampler_finish(PmuSampler *sampler, task_event_handler *handler, void *context);

void pmu_sampler_stop_switches(PmuSampler *sampler);

/* While it is on, the brisk timer's samples come in place of the usual ones. Repeating it is safe.
 */
void pmu_sampler_set_brisk(PmuSampler *sampler, bool on);

/* See anchors.h. */
void pmu_sampler_set_anchored(PmuSampler *sampler, bool on);

/*
 * For good. The details are the samples of the default counters, the ring for tasks, and the switch
 * records unless there are waits.
 */
void pmu_sampler_drop_details(PmuSampler *sampler);
void pmu_sampler_drop_brisk(PmuSampler *sampler);

/* Turns the stacks of switches and wake-ups on or off. Their times are recorded either way. */
void pmu_sampler_set_wait_stacks(PmuSampler *sampler, bool on);

/* From now on samples come with a glance, or with NULL no longer. Repeating it is cheap. */
void pmu_sampler_set_glancer(PmuSampler *sampler, const struct glancer *glancer);

struct pmu_faults {
    uint64_t minor, major;
};

/* Totals so far, if the plan has faults. */
struct pmu_faults pmu_sampler_faults(const PmuSampler *sampler);

PmuTally *pmu_sampler_tally(const PmuSampler *sampler);

/* The size that a large ring should have, within the budget for all of them together. */
size_t pmu_wanted_ring_bytes(uint32_t ring_count, bool stacks);
