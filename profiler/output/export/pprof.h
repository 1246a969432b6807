/* pprof's profile.proto, gzipped: every source is a sample type, and tasks are labels. */
#pragma once

#include "profiler/analysis/findings/assessment.h"
#include "profiler/analysis/views/stack_totals.h"

GBytes *pprof_build(const Profile *profile, const Assessment *assessment, const StackTotals *totals,
                    const struct selection *selection);
