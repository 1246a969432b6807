/* The right names that are nearest to a wrong one. */
#pragma once

#include "pmu/machine.h"

/* A sentence. */
char *pmu_suggest(const struct pmu_machine *machine, const char *wrong);
