/*
 * The one resolver of event names.
 *
 *   LIST   EVENT or {EVENT,...}[:MODIFIER...], between commas
 *   EVENT  [ROLE=]NAME[:MODIFIER...]
 *   NAME   portable, Intel's or WPR's; rHEX; PMU/TERMS/; libpfm4's; or one from sysfs, in that
 * order
 */
#pragma once

#include "pmu/machine.h"

/* Appends a struct pmu_event for each. A name that resolves may still fail to open. */
bool pmu_resolve(const struct pmu_machine *machine, const char *list, GArray *events,
                 GError **error);

/* The same for a list of portable names, as optional events. */
void pmu_resolve_defaults(const struct pmu_machine *machine, const char *list, GArray *events);

GArray *pmu_events_new(void);
