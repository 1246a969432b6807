/* A perf.data file as a source of events. Its clock is the time of the last record that it gave. */
#pragma once

#include "profiler/record/replay/replay_plan.h"

/* Both arguments must outlive it, and `symbol_paths` may be NULL. */
EventSource *replay_source_open(const ReplayPlan *replay, char *const *symbol_paths);

bool replay_source_is_over(const EventSource *source);

/* False if it was over because the file could no longer be read. */
bool replay_source_check(const EventSource *source, GError **error);
