/* The options with which `record` and `stat` choose a backend and events, and how they end. */
#pragma once

#include "pmu/plan.h"
#include "profiler/cli/cli.h"
#include "profiler/record/target/launch.h"

#define EVENTS_HELP "Events, such as cycles:u,r300,{branches,branch-misses}; see `truecycle list`"
#define BACKEND_HELP "perf (default), or simulated: sim:healthy, sim:penryn, sim:stolen"

/* Resolves each -e list, or `defaults` if there is none. Returns 0 or the exit status. */
int event_options_resolve(const struct command *command, const struct pmu_backend *backend,
                          GStrv lists, const char *defaults, GArray *events);

/* Says what failed, and returns 125, 126 or 127. */
int event_options_fail(const GError *error);

/* The command's own status. If Ctrl-C ended it, this ends us in the same way. */
int event_options_exit_like(const struct command_exit *exit);
