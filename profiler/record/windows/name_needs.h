/* Which offsets of which modules a trace's addresses stand for, and so which names it needs. */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * Gives a table for each module's id: its offsets, each with the number of samples that fell on it.
 * Processes are not told apart, nor are return addresses from others, so some offsets and samples
 * are too many. `fd` stays open.
 */
GHashTable *name_needs_read(int fd, uint64_t *samples, GError **error);
