/* Folded stacks, the input of flame-graph tools: `process;root;...;leaf COUNT`, sorted. */
#pragma once

#include "profiler/analysis/model/profile.h"
#include "profiler/analysis/query/table.h"

/* `stacks` comes from view_stacks(). COUNT is samples, or microseconds of waiting. */
GBytes *folded_build(const Profile *profile, const Table *stacks, const struct source *source);
