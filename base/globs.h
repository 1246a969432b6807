/* Shell patterns for the names of functions and files. */
#pragma once

#include <stdbool.h>

/* Whether a name fits one of the shell patterns, which end with NULL. */
bool globs_match(const char *name, const char *const *patterns);
