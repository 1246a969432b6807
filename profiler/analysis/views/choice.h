/* Checks the names that a user typed against the profile, so that a slip is not an empty report. */
#pragma once

#include "profiler/analysis/tables/selection.h"

/* A selection as the user gave it, whose names each trace must look up for itself. */
struct choice {
    struct selection tasks;   /* without source and range */
    const char *source;       /* NULL: the timer */
    const char *from, *until; /* NULL: the whole trace */
    struct code_wishes code;
};

bool choice_resolve(const Profile *profile, const struct choice *choice,
                    struct selection *selection, GError **error);

/* Its tasks and its range in the words of the command line, or NULL if it has neither. */
char *choice_describe(const struct choice *choice);

/* The function with this name, or else the only one whose name contains it. */
const char *choice_function(const Profile *profile, const char *wanted, GError **error);

/* Fails with the option that would have recorded it. */
bool choice_source_of_kind(const Profile *profile, enum source_kind kind, uint32_t *source,
                           GError **error);

bool choice_has_times(const Profile *profile, GError **error);
