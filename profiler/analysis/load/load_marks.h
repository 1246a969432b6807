/*
 * Loading, the part about marks. An end closes the newest open span of its name: that of its own
 * thread if there is one, since a script begins and ends a span in different processes.
 */
#pragma once

#include "profiler/analysis/load/stack_loader.h"

/* `open` holds the indexes of the spans that have not ended. */
void load_marks_add(Profile *profile, TaskLoader *tasks, StackLoader *stacks, GArray *open,
                    const struct meta_mark *record);
void load_marks_finish(Profile *profile);
