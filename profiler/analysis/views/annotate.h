/* A function's source, with the share of each line. */
#pragma once

#include "profiler/analysis/tables/tables.h"

/*
 * `stacks` has the columns stack_id and weight. A line's self share is that of its own
 * instructions; its total adds what it calls or has inlined. The source is read from where it was
 * compiled, or from one of the profile's symbol paths; without it, only the lines that have samples
 * are listed.
 */
Table *annotate_table(const Profile *profile, const Table *stacks, const char *function,
                      double whole);
