/*
 * `compare --fail-above`: whether the later sides are worse than the baseline.
 *
 * It passes only what it can judge. The runs must be sound, which is that the comparison's verdict
 * is good, and a rise above the threshold that may be noise is neither a pass nor a failure.
 */
#pragma once

#include "profiler/analysis/compare/comparison.h"

/* A later one outweighs an earlier one. */
enum gate_outcome {
    GATE_PASSED,
    GATE_CANNOT_JUDGE,
    GATE_WORSE,
};

/* Each of `metrics` must be a row. `threshold` is a fraction. Adds sentences to `remarks`. */
enum gate_outcome gate_judge(const Comparison *comparison, char *const *metrics, double threshold,
                             GPtrArray *remarks);
