/* The stacks below the tables of the waits, locks and faults views, for their first `limit` rows.
 */
#pragma once

#include "profiler/analysis/query/table.h"
#include "profiler/output/text/terminal.h"

/* With a limit of SIZE_MAX, each row shows all its stacks too. */
void text_stacks_print(const struct terminal *terminal, const Table *rows, size_t limit);
