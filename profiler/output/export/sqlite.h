/* All tables as one SQLite database, in which a stack is the id of its leaf in a tree of frames. */
#pragma once

#include "profiler/analysis/findings/assessment.h"
#include "profiler/analysis/tables/selection.h"

/* The file's contents. The selection applies to each table as far as it has the columns. */
GBytes *sqlite_build(const Profile *profile, const Assessment *assessment,
                     const struct selection *selection, GError **error);
