/*
 * The windows of `record --every`, and how they are read as one recording.
 *
 * A window opens with a Series record. Then comes a rundown of all that was there at its start, up
 * to a Window record, and then its own stretch. After CutShort follow only names that came late.
 */
#pragma once

#include "profiler/trace/meta.h"

/* False unless that file is a window. */
bool window_read_series(const char *path, struct meta_series *series);

/*
 * Writes windows of one machine and one boot, in any order, to `fd` as one trace. Where some are
 * missing in between, all tasks end before the gap and start anew behind it.
 */
bool window_join(char *const *paths, int fd, GError **error);
