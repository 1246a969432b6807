/* Cycles per instruction for single functions, from the samples of the two counters. */
#pragma once

#include "profiler/analysis/views.h"

/* With fewer samples of either counter, the quotient would be mostly noise. */
#define CPI_LEAST_SAMPLES 30

/*
 * Takes over `functions`, which has the columns function and module, and returns it with a column
 * cpi: that of the function's own instructions, or null.
 */
Table *function_cpi_add(const Profile *profile, const struct selection *selection,
                        Table *functions);
