/* Cycles per instruction for single functions, from the samples of the two counters. */
#pragma once

#include "profiler/analysis/tables/selection.h"

/* With fewer samples of either counter, the quotient would be mostly noise. */
#define CPI_LEAST_SAMPLES 30

/*
 * The function, if any, that has more instruction samples than a CPU could retire in its cycles.
 * That proves that the PMU delivers them late, elsewhere, and then no function's CPI can be right.
 */
char *function_cpi_find_impossible(const Profile *profile);

/* The run has a CPI, and nothing speaks against splitting it. */
bool function_cpi_is_possible(const Profile *profile);

/*
 * Takes over `functions`, which has the columns function and module, and returns it with a column
 * cpi: that of the function's own instructions, or null.
 */
Table *function_cpi_add(const Profile *profile, const struct selection *selection,
                        Table *functions);
