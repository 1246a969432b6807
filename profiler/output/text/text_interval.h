/* The lines of `stat -I`, printed as the intervals end. */
#pragma once

#include <stdio.h>

#include "pmu/sampling/tally.h"

/* With a heading before the first interval of a run. */
void text_interval_print(FILE *stream, const PmuPlan *plan, uint64_t elapsed_ns,
                         const struct pmu_totals *before, const struct pmu_totals *after,
                         bool is_first);
