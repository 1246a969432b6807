/* A comparison as text, with a column for each side, or as JSON. */
#pragma once

#include "profiler/analysis/comparison.h"
#include "profiler/output/terminal.h"

void comparison_print_text(const struct terminal *terminal, const Comparison *comparison,
                           size_t function_limit);
void comparison_print_json(FILE *stream, const Comparison *comparison);
