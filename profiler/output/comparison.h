/* A comparison as text, with a column for each side, or as JSON. */
#pragma once

#include <jansson.h>

#include "profiler/analysis/comparison.h"
#include "profiler/output/terminal.h"

void comparison_print_text(const struct terminal *terminal, const Comparison *comparison,
                           size_t function_limit);
void comparison_print_json(FILE *stream, const Comparison *comparison);

/* Parts of those. `rows` are its metrics or its functions, and all cells are text. */
Table *comparison_tabulate(const Comparison *comparison, const GPtrArray *rows, bool unicode);
json_t *comparison_json_sides(const Comparison *comparison);
