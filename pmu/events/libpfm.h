/* libpfm4: the vendors' event names. In each call, `pmu` is libpfm4's name, or NULL for this CPU.
 */
#pragma once

#include <glib.h>

#include "pmu/events/event.h"

/* `problem`, if given, is set only where the event exists and something else is wrong. */
bool libpfm_encode(const char *pmu, const char *name, struct pmu_encoding *encoding,
                   const char **problem);

typedef void libpfm_visitor(void *context, const char *name, const char *description);

/* Visits each event, or each EVENT:UMASK of one that has masks. */
void libpfm_visit(const char *pmu, libpfm_visitor *visit, void *context);

/* The core PMU that matches this CPU's model, whether or not it works. NULL if none does. */
const char *libpfm_host_pmu(void);
