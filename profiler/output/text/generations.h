/* Events of several CPU generations side by side, and below that what each one means. */
#pragma once

#include "profiler/analysis/query/table.h"
#include "profiler/output/text/terminal.h"

/* `rows` comes from event_list_of_generations() for `cpu_count` generations. */
void generations_print(const struct terminal *terminal, const Table *rows, size_t cpu_count);
