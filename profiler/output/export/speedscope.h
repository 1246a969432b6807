/* speedscope's own format: a sampled profile for each thread, in time order. */
#pragma once

#include "profiler/analysis/tables/selection.h"

GBytes *speedscope_build(const Profile *profile, const struct selection *selection, GError **error);
