/* The instructions view as a listing, with the source between the instructions. */
#pragma once

#include "profiler/analysis/query/table.h"
#include "profiler/output/text/terminal.h"

/* Unless it shows `all`, long stretches without samples are left out. */
void text_instructions_print(const struct terminal *terminal, const Table *rows, bool all);
