/* Loading, the part that knows what was sampled, and how often. */
#pragma once

#include "profiler/analysis/model/profile.h"

/* The index of the source with that id in the trace. A new one is added. */
uint16_t load_sources_index(Profile *profile, uint32_t id);

void load_sources_collection(Profile *profile, const struct etl_record *record);
void load_sources_group_masks(Profile *profile, struct cursor masks);

/* Adds waits and faults as sources, and totals all. Call once CPU time and waits are settled. */
void load_sources_finish(Profile *profile);
