/* Loads the traces of each side, and takes them through the steps of a comparison. */
#pragma once

#include "profiler/analysis/compare/comparison.h"

typedef Profile *compare_loader(const char *path, const struct code_wishes *wishes, GError **error);

/* Each of `sides` is FILE[,FILE...]. The choice narrows the functions. `allowed_codes` is as for
 * findings_assess(). */
Comparison *compare_traces(char *const *sides, compare_loader *load, const struct choice *choice,
                           char *const *allowed_codes, GError **error);
