/* Loading, the part that takes what our records say of the recording as a whole. */
#pragma once

#include "profiler/analysis/model/profile.h"

void load_totals(Profile *profile, const struct meta *meta, uint64_t time);
