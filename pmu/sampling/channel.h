/* One CPU's ring together with the events that write to it, and the merge of many by time. */
#pragma once

#include "pmu/backend.h"
#include "pmu/sampling/record.h"
#include "pmu/sampling/ring.h"

/* The rings of one CPU. */
enum channel_role {
    CHANNEL_SAMPLES,
    CHANNEL_TASKS,  /* mappings, forks, switches: all that must not be pushed out */
    CHANNEL_EXTRAS, /* stacks of waits and faults. Their totals are known, so a loss goes unreported
                     */
};

/* What an event's records stand for. */
struct channel_source {
    uint32_t number; /* as in struct task_event */
    enum task_event_kind kind;
    uint16_t woken_offset;
    uint32_t own_period; /* 0: the one that the plan gives it */
};

struct channel {
    uint32_t cpu;
    size_t size;
    enum channel_role role;
    bool map_failed;
    struct ring ring;
    struct ring spill;      /* unused unless a relay fills it, and then read in place of `ring` */
    GArray *members;        /* the first owns the ring */
    GHashTable *member_ids; /* index by the kernel's event id */
    uint64_t last_time;
    uint64_t lost_reported;
    const struct perf_event_header *next; /* during a drain */
    uint64_t next_time;
};

void channel_init(struct channel *channel, uint32_t cpu, size_t size, enum channel_role role);

/*
 * Opens an event that writes here, and whose samples will carry `source`. `counter` must stay in
 * place until the channel is closed. Returns 0 or an errno.
 */
int channel_open(struct channel *channel, struct pmu_counter *counter,
                 const struct pmu_backend *backend, struct perf_event_attr attr,
                 struct pmu_scope scope, struct channel_source source);

/* Closes its events too. */
void channel_close(struct channel *channel);

/* Makes the epoll instance wake up when the ring is a quarter full. */
void channel_watch(const struct channel *channel, int epoll_fd);
void channel_unwatch(const struct channel *channel, int epoll_fd);

/* Whether it is that full. Any thread may ask. */
bool channel_is_filling(const struct channel *channel);

/* All but the events with a period of their own. */
void channel_enable(struct channel *channel);
void channel_disable(struct channel *channel);

/* The kernel reports a loss only with its next record, so one at the very end goes unreported. */
void channel_report_silent_loss(struct channel *channel, uint64_t now, task_event_handler *handler,
                                void *context);

/* Has each sample with a stack send SIGIO to that thread of ours, or with 0 no longer. */
void channel_signal_stacks(const struct channel *channel, pid_t tid);

/*
 * For a second reader on the channel's own CPU: the next sample with a stack from `position` on,
 * whether it has been consumed or not. False if there is none. `scratch` has room for any record.
 */
bool channel_overhear(const struct channel *channel, uint64_t *position, void *scratch,
                      struct task_event *sample);

typedef void channel_handler(void *context, const struct channel *from,
                             const struct task_event *record);

/* Delivers the records up to `until`, oldest first. */
void channels_drain(struct channel *channels, size_t count, uint64_t until,
                    channel_handler *handler, void *context);
