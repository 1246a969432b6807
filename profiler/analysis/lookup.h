/* Checks the names that a user typed against the profile, so that a slip is not an empty report. */
#pragma once

#include "profiler/analysis/views.h"

bool lookup_selection(const Profile *profile, const struct selection *selection, GError **error);

/* The function with this name, or else the only one whose name contains it. */
const char *lookup_function(const Profile *profile, const char *wanted, GError **error);

/* The index of a sampled source by its name, its role or any other name of that. NULL: the timer.
 */
bool lookup_source(const Profile *profile, const char *wanted, uint32_t *source, GError **error);
