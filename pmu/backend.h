/*
 * A backend is what answers perf_event_open() and read() for a counter.
 *
 * Everything above this seam (rings, merging, unwinding, findings) is the same for all backends,
 * so one that stands in for hardware exercises the real code. A counter's descriptor is always a
 * real perf_event descriptor, which can be mapped, polled and switched on and off.
 */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "pmu/machine.h"

#define PMU_ERROR g_quark_from_static_string("pmu")

enum pmu_error {
    PMU_ERROR_REFUSED,
    PMU_ERROR_UNSUPPORTED,
    PMU_ERROR_RESOURCES,
    PMU_ERROR_SYNTAX,
};

struct pmu_count {
    uint64_t value;
    uint64_t time_enabled, time_running;
    uint64_t lost; /* records that found no room; 0 on kernels that do not count them */
};

struct pmu_counter {
    const struct pmu_backend *backend; /* NULL unless it is open */
    int fd;
    pid_t pid; /* of its scope */
    bool is_simulated;
    double events_per_ns; /* of a simulated one */
};

struct pmu_scope {
    pid_t pid;
    int cpu;                          /* -1: any */
    const struct pmu_counter *leader; /* of its group, or NULL */
    bool with_stacks;                 /* some source of this recording collects them */
    bool is_cgroup;                   /* `pid` is then the descriptor of its directory */
};

struct pmu_backend {
    const char *name;
    bool simulated;
    struct pmu_machine (*describe)(void);
    /* Returns 0 or an errno. */
    int (*open)(struct pmu_counter *counter, const struct perf_event_attr *attr,
                struct pmu_scope scope);
    /* False if the counter has nothing to say, as an evicted one does. */
    bool (*read)(struct pmu_counter *counter, struct pmu_count *count);
    /* A simulation's own model: events for each nanosecond of CPU time. Else NULL. */
    double (*modelled_rate)(enum pmu_role role);

    bool is_ptrace; /* it opens nothing, and the recorder gets its samples in another way */

    /* Filled by pmu_backend_init(). */
    struct pmu_machine machine;
    uint64_t created;
};

#define PMU_SIMULATED_BACKENDS 3
extern const struct pmu_backend pmu_backend_perf, pmu_backend_ptrace,
    pmu_backends_simulated[PMU_SIMULATED_BACKENDS];

/* `name` is NULL for the real one. */
bool pmu_backend_init(struct pmu_backend *backend, const char *name, GError **error);

/* Returns 0 or an errno. */
int pmu_counter_open(struct pmu_counter *counter, const struct pmu_backend *backend,
                     const struct perf_event_attr *attr, struct pmu_scope scope);
bool pmu_counter_read(struct pmu_counter *counter, struct pmu_count *count);

/* These also reach the copies that children have inherited. */
void pmu_counter_enable(struct pmu_counter *counter);
void pmu_counter_disable(struct pmu_counter *counter);

/* These two accept a zeroed counter that was never opened. */
void pmu_counter_close(struct pmu_counter *counter);
bool pmu_counter_is_open(const struct pmu_counter *counter);

/* CLOCK_MONOTONIC in nanoseconds, which is the clock of every record. */
uint64_t pmu_now(void);
