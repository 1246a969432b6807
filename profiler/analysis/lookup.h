/* Checks the names that a user typed against the profile, so that a slip is not an empty report. */
#pragma once

#include "profiler/analysis/views.h"

bool lookup_choice(const Profile *profile, const struct choice *choice, struct selection *selection,
                   GError **error);

/* The function with this name, or else the only one whose name contains it. */
const char *lookup_function(const Profile *profile, const char *wanted, GError **error);

/* Fails with the option that would have recorded it. */
bool lookup_source_of_kind(const Profile *profile, enum source_kind kind, uint32_t *source,
                           GError **error);
