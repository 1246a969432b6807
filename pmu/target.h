/* Whose events are recorded. */
#pragma once

#include <glib.h>
#include <sys/types.h>

enum pmu_target_kind {
    PMU_TARGET_CHILD,     /* a process of ours that is being held, with all that it will start */
    PMU_TARGET_PROCESSES, /* running ones, with all their threads and all that they will start */
    PMU_TARGET_CGROUP,
    PMU_TARGET_SYSTEM,
};

struct pmu_target {
    enum pmu_target_kind kind;
    pid_t child;
    const GArray *pids; /* of pid_t */
    int cgroup_fd;
    /* Lists `pids` with their descendants, parents first. NULL leaves those out that exist already.
     */
    GArray *(*list_family)(const GArray *pids);
};
