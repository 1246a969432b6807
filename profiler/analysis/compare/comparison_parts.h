/* The steps of a comparison, one file each. */
#pragma once

#include "profiler/analysis/compare/comparison.h"
#include "profiler/analysis/views/choice.h"

/* Appends an empty row to `rows`. */
struct compared_row *comparison_add_row(Comparison *comparison, GPtrArray *rows, const char *name,
                                        enum unit unit);

/* Fills in each value's ratio and change. */
void comparison_judge(Comparison *comparison, struct compared_row *row, double confidence);

void compare_metrics(Comparison *comparison);
bool compare_functions(Comparison *comparison, const struct choice *choice, GError **error);
void compare_warnings(Comparison *comparison);
