/*
 * A table as aligned text that fits the terminal.
 *
 * Columns are recognised by name: `line` joins `file`, and `depth` and `inlined` turn `function`
 * into a tree. Long text is shortened first, and then the columns that matter least are dropped.
 */
#pragma once

#include "profiler/analysis/query/table.h"
#include "profiler/output/text/terminal.h"

/* Prints the first `limit` rows. */
void text_table_print(const struct terminal *terminal, const Table *table, size_t limit);

/* The same with seconds in place of samples, for rows of waits. */
void text_table_print_times(const struct terminal *terminal, const Table *table, size_t limit);
