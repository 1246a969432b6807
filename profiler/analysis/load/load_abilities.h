/*
 * Loading, the part that finds what a trace can tell. This is the one place that knows what traces
 * of Windows, and ours from before the Abilities record, leave unsaid.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

/* Until a record of ours shows otherwise, a trace is one of Windows. */
void load_abilities_begin(Profile *profile);

/* Takes every record of ours, before any other part of loading does. */
void load_abilities_apply_meta(Profile *profile, const struct meta *meta);

/* A sound record of this kind shows that the trace has such things. */
void load_abilities_see(Profile *profile, enum etl_hook hook);

enum frame_kind load_abilities_module_kind(const struct meta_module *module);
