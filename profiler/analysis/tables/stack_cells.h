/* A stack as a cell of a table, which then owns it. */
#pragma once

#include "profiler/analysis/model/profile.h"
#include "profiler/analysis/query/table.h"

/* As frame_walk_append_folded() spells it. */
struct value stack_cells_text(Table *table, const Profile *profile, uint32_t stack);

/* A table of the frames, leaf first. */
struct value stack_cells_frames(Table *table, const Profile *profile, uint32_t stack);
