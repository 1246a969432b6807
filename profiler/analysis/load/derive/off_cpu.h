/* Sums up the stints, once their stacks have names. */
#pragma once

#include "profiler/analysis/model/profile.h"

/*
 * Gives each stint its kind and its stacks, and fills the wait and inactive times of the profile
 * and of its threads, and `busy_times`.
 */
void off_cpu_settle(Profile *profile);
