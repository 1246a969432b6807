/* Finds the CPU time that went into busy-waiting. */
#pragma once

#include "profiler/analysis/model/profile.h"

/* For each stack, whether its leaf spins. The caller frees it. */
bool *spinning_stacks(const Profile *profile);

/* Fills the profile's `spin_time`. */
void spinning_settle(Profile *profile);
