/* Which offsets of which modules a trace's addresses stand for, and so which names it needs. */
#pragma once

#include <glib.h>

/*
 * Gives a set of offsets for each module's id. Processes are not told apart, nor are return
 * addresses from others, so the sets have some offsets too many. `fd` stays open.
 */
GHashTable *name_needs_read(int fd, GError **error);
