/*
 * Looks at a sampled thread before it runs on, for what a copy of its stack does not hold.
 *
 * Each CPU has a thread of ours that stays on it, and that the sample's own interrupt wakes. The
 * scheduler runs it in place of the sampled thread, which so stands still without being traced or
 * signalled. A glance that comes later counts only if the thread's stack is still the sample's.
 */
#pragma once

#include "pmu/sampling/channel.h"

/* One for each CPU is opened, and used by that CPU's thread alone. */
struct glancer {
    void *(*open)(void *context);
    void (*close)(void *state);
    /* Empty if there is nothing to see. It lasts until the next call. */
    const GByteArray *(*look)(void *state, uint32_t pid, uint32_t tid);
    /* How many bytes it could read. */
    size_t (*read_memory)(uint32_t tid, uint64_t address, void *bytes, size_t size);
    void *context;
};

typedef struct glances Glances;

/*
 * Each CPU has `per_cpu` channels in a row. No events may be added to them until it is stopped.
 * The kernel would also wake the epoll instance that watches them with each sample. Unless that is
 * -1, it is therefore woken from here, and again only when a ring is a quarter full.
 */
Glances *glances_start(const struct glancer *glancer, struct channel *channels, size_t count,
                       size_t per_cpu, bool at_extras, int epoll_fd);
void glances_stop(Glances *glances);

/* While they are off, samples wake nobody. */
void glances_switch(Glances *glances, bool on);

/* Gives a sample its glance, which lasts until the next call. Samples must come in their order. */
void glances_attach(Glances *glances, const struct channel *from, struct task_event *sample);
