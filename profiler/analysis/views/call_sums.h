/*
 * The weight of each function.
 *
 * A stack counts once for each, however often it recurses. No call tree is built, which would need
 * a node for every frame of stacks that share little.
 */
#pragma once

#include "profiler/analysis/tables/tables.h"

/* `stacks` has the columns stack_id, weight and count. Gives function, module, self, total,
 * samples. */
Table *call_sums_by_function(const Profile *profile, const Table *stacks);
