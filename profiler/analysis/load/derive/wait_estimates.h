/*
 * Fills in the waits that have times but no stack, because stacks were thinned or sampled.
 *
 * How likely a wait is to be seen depends on its length and on nothing else. So each takes the
 * stack and lock of a seen wait of the same thread and about the same length, near in time and in
 * turn. Sums by stack then come out right, though a single wait may not; it is marked as estimated.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

void wait_estimates_fill(Profile *profile);
