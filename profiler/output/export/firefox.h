/*
 * The Firefox Profiler's processed format, in version 47, which the viewer upgrades as it loads.
 *
 * The selected source gives the samples. Waits and marks become markers.
 */
#pragma once

#include "profiler/analysis/findings/assessment.h"
#include "profiler/analysis/tables/selection.h"

GBytes *firefox_build(const Profile *profile, const Assessment *assessment,
                      const struct selection *selection, GError **error);
