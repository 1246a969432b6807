/*
 * Debug files from the servers in DEBUGINFOD_URLS.
 *
 * A download may take as long as it makes progress. Servers that stay silent for the time limit are
 * not asked again, so that each further module does not cost as much.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct debuginfod Debuginfod;

/* False ends this download and all later ones. */
typedef bool debuginfod_progress(uint64_t bytes);

/* NULL if no server is set. `progress` is called a few times a second during a request. */
Debuginfod *debuginfod_new(debuginfod_progress *progress);
void debuginfod_free(Debuginfod *debuginfod);

enum debuginfod_kind {
    DEBUGINFOD_DEBUG_FILE,
    DEBUGINFOD_PROGRAM,
    DEBUGINFOD_KINDS,
};

/* The path of the file in the cache. Or NULL, with a line in `tried` that says why. */
char *debuginfod_fetch(Debuginfod *debuginfod, enum debuginfod_kind kind, const char *build_id,
                       GString *tried);
