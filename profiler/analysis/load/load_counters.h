/* Loading, the part about counters and runs. Readings go through the diagnosis as they come. */
#pragma once

#include "profiler/analysis/model/profile.h"

/* Takes the records about counters, and ignores the rest. */
void load_counters_apply(Profile *profile, const struct meta *meta, uint64_t time);

/* Decides what one sample of each source weighs. */
void load_counters_finish(Profile *profile);
