/*
 * Where the events of a recording come from. perf_source.h, ptrace_source.h and replay_source.h are
 * such sources.
 *
 * A source delivers its events in time order, and each after all that it depends on. It also tells
 * the totals against which they are checked. A new source fills in this struct, and a live one is
 * chosen in sources.c. Nothing else knows which one it is given.
 */
#pragma once

#include "base/task_event.h"
#include "pmu/sampling/sampler.h"
#include "profiler/record/runtimes/python/python_sites.h"
#include "profiler/system/world.h"
#include "profiler/trace/meta.h"

/* What it knows once it is open. */
struct event_source_facts {
    const struct world *world;
    struct meta_abilities abilities;
    struct meta_machine machine;
    struct meta_origin origin; /* zeroed unless it replays another profiler's file */
    uint32_t cpu_limit;        /* the highest CPU number + 1 */
    uint32_t page_size;
    uint64_t memory_bytes;
    struct pmu_inheritance inheritance; /* zeroed unless tasks inherit events */
    /* As in struct meta_recording. */
    int32_t paranoid;
    size_t ring_bytes, wanted_ring_bytes;
    /* Of pid_t: running processes, and descendants closed to it. */
    const GArray *attached, *refused;
    bool is_polled; /* it has the events for that in task_event.h, and may miss short tasks */
    PythonSites *python_sites; /* the processes at which it takes glances; NULL if it cannot */
};

enum event_source_request {
    EVENT_SOURCE_CANCEL,        /* in place of ever starting: all totals stay 0 */
    EVENT_SOURCE_STOP_COUNTING, /* the totals stay as they are */
    EVENT_SOURCE_STOP_SWITCHES,
    EVENT_SOURCE_WAIT_STACKS_OFF, /* the times of switches and wake-ups still come */
    EVENT_SOURCE_WAIT_STACKS_ON,
    /* These are as in sampler.h. */
    EVENT_SOURCE_BRISK_ON,
    EVENT_SOURCE_BRISK_OFF,
    EVENT_SOURCE_ANCHOR_ON,
    EVENT_SOURCE_ANCHOR_OFF,
    EVENT_SOURCE_DROP_DETAILS,
    EVENT_SOURCE_DROP_BRISK,
    EVENT_SOURCE_MIND_SITES, /* `python_sites` may have changed */
};

typedef struct event_source EventSource;

struct event_source {
    struct event_source_facts facts;

    /* Makes the epoll instance wake up when there is much to drain. */
    void (*watch)(EventSource *source, int epoll_fd);
    /* Drops earlier events. The tids that they started are added to `newcomers`, unless NULL. A
     * held command starts by itself, at its exec. */
    void (*start)(EventSource *source, GArray *newcomers);
    /* Each delivers the events up to the present, and returns that time. */
    uint64_t (*drain)(EventSource *source, task_event_handler *handler, void *context);
    uint64_t (*finish)(EventSource *source, task_event_handler *handler, void *context);
    void (*request)(EventSource *source, enum event_source_request request);
    void (*free)(EventSource *source);

    /* The totals so far. `since_launch` includes what a delay has left out. */
    uint64_t (*cpu_time)(EventSource *source, bool since_launch);
    void (*read_counters)(EventSource *source, struct pmu_totals *totals);
    struct meta_faults (*read_faults)(EventSource *source); /* only if it can tell faults */
    /* Only on a hybrid CPU: one type of core's part of the last reading. */
    void (*read_core_type)(EventSource *source, unsigned core, struct pmu_totals *totals);
    /* These two only if it stops threads. */
    struct meta_hidden (*read_hidden)(EventSource *source);
    struct meta_stops (*read_stops)(EventSource *source);
};

static inline void event_source_free(EventSource *source)
{
    source->free(source);
}
