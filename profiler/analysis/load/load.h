/* Reads a trace into a profile. */
#pragma once

#include "profiler/analysis/model/profile.h"

/* `wishes` may be NULL. */
Profile *load_profile(const char *path, const struct code_wishes *wishes, GError **error);
