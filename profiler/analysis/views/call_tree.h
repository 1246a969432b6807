/*
 * The call tree as a table: a row for each distinct path of functions, inlined ones included,
 * callers before their callees and the heaviest branch first.
 * `total` is the weight below a row.
 */
#pragma once

#include "profiler/analysis/tables/tables.h"

/*
 * `stacks` has the columns stack_id, weight and count. With `root`, each stack starts at its
 * outermost function of that name, and stacks without one are left out.
 */
Table *call_tree_table(const Profile *profile, const Table *stacks, const char *root);
