/* A comparison as JSON. */
#pragma once

#include <jansson.h>

#include "profiler/analysis/compare/comparison.h"

void comparison_json_print(FILE *stream, const Comparison *comparison);
json_t *comparison_json_sides(const Comparison *comparison);
