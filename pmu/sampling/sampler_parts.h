/* What the files of the sampler share. */
#pragma once

#include "base/pair_map.h"
#include "pmu/sampling/anchors.h"
#include "pmu/sampling/attach.h"
#include "pmu/sampling/channel.h"
#include "pmu/sampling/relay.h"
#include "pmu/sampling/sampler.h"

struct pmu_sampler {
    struct pmu_sampler_options options;
    struct pmu_sampler_facts facts;
    PmuTally *tally;
    Attachments *attachments; /* NULL unless the target is running processes */
    GArray *cpus, *online;    /* those that have rings, and those last seen online */
    uint64_t cpus_checked;
    GPtrArray *counters;                                             /* all but the tally's */
    GPtrArray *switches, *wait_stacks, *minor_faults, *major_faults; /* some of those */
    GPtrArray *task_events, *brisk_timers;                           /* likewise */
    struct anchors anchors;
    Relay *relay;     /* NULL unless the rings are small */
    int epoll_fd;     /* that watches the rings themselves, or -1 */
    Glances *glances; /* NULL until they are first wanted */
    bool is_brisk, was_brisk;
    uint64_t brisk_changed;
    uint64_t timer_tells_tasks_from; /* UINT64_MAX while they have events of their own */
    uint64_t handover_end;
    struct pair_map copies;
    size_t rings_per_cpu;
    struct channel *channels; /* for each CPU, one of each role */
};

static inline size_t sampler_channel_count(const PmuSampler *sampler)
{
    return sampler->cpus->len * sampler->rings_per_cpu;
}

/* Sizes and maps the rings, halving them until they may be locked. */
bool pmu_sampler_open_rings(PmuSampler *sampler, GError **error);
void pmu_sampler_close_rings(PmuSampler *sampler);

/* Opens every event on the target, with its output in those rings. */
bool pmu_sampler_open_target(PmuSampler *sampler, GError **error);

/* Opens them on each CPU that has come online, unless they follow a task anyway. */
void pmu_sampler_follow_cpus(PmuSampler *sampler, uint64_t now);

/* Opens one event on the channel's CPU, and adds it to `list` unless NULL. Returns 0 or an errno.
 */
int pmu_sampler_open_on(PmuSampler *sampler, struct channel *channel, struct perf_event_attr attr,
                        struct pmu_scope scope, struct channel_source source, GPtrArray *list);

/* Decides which events each task gets, before any is opened. */
void pmu_sampler_plan_inheritance(PmuSampler *sampler);

/* That of the timer whose samples count at that time; 0 for the usual one. */
uint64_t pmu_sampler_own_period(const PmuSampler *sampler, uint64_t time);

/* False for a record that another event delivers in its place. */
bool pmu_sampler_choose(PmuSampler *sampler, const struct channel *from,
                        const struct task_event *record);
