/* What a recording is of, and when it is over. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "pmu/target.h"
#include "profiler/record/target/launch.h"

struct target_options {
    /* `launch.argv` is the target, or beside another one sets how long; it may then be empty. */
    struct launch_options launch;
    const char *pids;   /* PID[,PID...], or NULL */
    const char *cgroup; /* absolute, or below /sys/fs/cgroup; or NULL */
    bool all;
    bool no_children;     /* with `pids`: leave out the descendants that exist already */
    uint64_t duration_ns; /* 0: none */
};

typedef struct target {
    struct pmu_target events; /* but for the child's pid */
    char *description;
    bool has_command;
    uint64_t duration_ns;
    GArray *pids;
} Target;

Target *target_open(const struct target_options *options, GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* Every process that was named has ended. */
bool target_has_ended(const Target *target);

/* That, or the time is up. */
bool target_is_over(const Target *target, uint64_t elapsed_ns);
