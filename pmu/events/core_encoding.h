/* How an event is addressed to one type of core of a hybrid CPU. */
#pragma once

#include "pmu/machine.h"

/* Unchanged on any other CPU, and for an event that needs no counter. */
struct pmu_encoding pmu_core_encoding(const struct pmu_machine *machine, unsigned core,
                                      struct pmu_encoding encoding);
