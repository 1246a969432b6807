/* A comparison as text, with a column for each side. */
#pragma once

#include "profiler/analysis/compare/comparison.h"
#include "profiler/output/text/terminal.h"

void comparison_text_print(const struct terminal *terminal, const Comparison *comparison,
                           size_t function_limit);

/* `rows` are its metrics or its functions, and all cells are text. */
Table *comparison_text_table(const Comparison *comparison, const GPtrArray *rows, bool unicode);
