/*
 * Takes out of a profile what it knows of the processes outside a selection: names, ids, command
 * lines, files, code and marks. Whatever is then written from it cannot give them away. Their rows
 * are in no table, but the totals and the verdict are still those of the whole recording.
 */
#pragma once

#include "profiler/analysis/tables/selection.h"

/* For a table, whose filter may be about other columns than the samples have, and is left out here.
 */
void redact_other_tasks(Profile *profile, struct selection selection);

/* Fails if the selection's filter does not fit the samples. */
bool redact_others(Profile *profile, const struct selection *selection, GError **error);
