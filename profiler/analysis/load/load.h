/* Reads a trace into a profile. */
#pragma once

#include "profiler/analysis/model/profile.h"

/* `symbol_paths` may be NULL. Modules that lack names get them from those directories. */
Profile *load_profile(const char *path, char *const *symbol_paths, GError **error);
