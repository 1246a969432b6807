/* The options with which `record` and `stat` choose a backend and events, and how they end. */
#pragma once

#include "pmu/planning/plan.h"
#include "profiler/cli/cli.h"
#include "profiler/record/target/target.h"

#define EVENTS_HELP "Events, such as cycles:u,r300,{branches,branch-misses}; see `truecycle list`"
#define BACKEND_HELP "perf (default), or simulated: sim:healthy, sim:penryn, sim:stolen"
#define RECORDING_BACKEND_HELP                                                                     \
    "perf, ptrace (the default if perf is refused), sim:healthy, sim:penryn or sim:stolen"

/* Resolves each -e list, or `defaults` if there is none. Returns 0 or the exit status. */
int event_options_resolve(const struct command *command, const struct pmu_backend *backend,
                          GStrv lists, const char *defaults, GArray *events);

/*
 * Unless the user has named a backend, `backend` becomes ptrace where the system refuses perf_event
 * and the request can do without it.
 */
PmuPlan *event_options_plan(struct pmu_backend *backend, bool is_named,
                            const struct pmu_plan_request *request,
                            const struct target_options *target, GError **error);

/* Says what failed, and returns 125, 126 or 127. */
int event_options_fail(const GError *error);

/* The command's own status. If Ctrl-C ended it, this ends us in the same way. */
int event_options_exit_like(const struct command_exit *exit);
