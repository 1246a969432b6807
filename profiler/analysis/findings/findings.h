/* Runs every rule on a profile. */
#pragma once

#include "profiler/analysis/findings/assessment.h"

/* `allowed_codes` is as for assessment_new(). */
Assessment *findings_assess(const Profile *profile, char *const *allowed_codes);
