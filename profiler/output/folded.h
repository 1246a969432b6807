/* Folded stacks, the input of flame-graph tools: `process;root;...;leaf COUNT`, sorted. */
#pragma once

#include <stdio.h>

#include "profiler/analysis/profile.h"
#include "profiler/analysis/table.h"

/* `stacks` comes from view_stacks(). */
void folded_print(FILE *stream, const Profile *profile, const Table *stacks, bool in_microseconds);
