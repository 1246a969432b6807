/* The events that tell what became of a core's slots: Intel's from sysfs, and AMD's from Zen 4 on.
 */
#pragma once

#include "pmu/machine.h"

/*
 * Adds them to `events` as optional ones. A CPU that cannot tell gets one event that says why.
 * False if there are too many events then.
 */
bool pmu_topdown_add(const struct pmu_machine *machine, bool system_wide, GArray *events,
                     GError **error);
