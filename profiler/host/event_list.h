/* The tables of `list`. A pattern is a part of a name, or a glob, in any letter case. */
#pragma once

#include "pmu/backend.h"
#include "pmu/events/generation.h"
#include "profiler/analysis/query/table.h"

/*
 * This machine's sources with their default periods, each tried on a small workload. Without a
 * pattern these are the portable events; with one, the CPU's own too.
 */
Table *event_list_of_host(const struct pmu_backend *backend, const char *pattern, GError **error);

/* A row for each event on each of these generations, which need not be this machine's. */
Table *event_list_of_generations(const GPtrArray *generations, const char *pattern);
