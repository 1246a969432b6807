/* The steps of a comparison, one file each. */
#pragma once

#include "profiler/analysis/compare/comparison.h"
#include "profiler/analysis/views/choice.h"

void compare_metrics(Comparison *comparison);
bool compare_functions(Comparison *comparison, const struct choice *choice, GError **error);
void compare_warnings(Comparison *comparison);
