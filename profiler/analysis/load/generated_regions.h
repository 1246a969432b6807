/* Generated code without a name has no known functions. The mapping that holds it stands in. */
#pragma once

#include "profiler/analysis/model/profile.h"

typedef struct generated_regions GeneratedRegions;

GeneratedRegions *generated_regions_new(const Profile *profile);
void generated_regions_free(GeneratedRegions *regions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeneratedRegions, generated_regions_free)

/* Where the location's region starts. For any other code, its own offset. */
uint64_t generated_regions_start(const GeneratedRegions *regions, const struct location *location);
