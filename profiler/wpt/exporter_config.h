/* wpaexporter's configuration file: which profiles to export from which traces, over which ranges.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct export_job {
    char *trace, *profile;
    char *from, *until; /* as for --range; both NULL for the whole trace */
};

/* An empty array of struct export_job, which frees their text. */
GArray *exporter_jobs_new(void);

/* Appends its jobs. A path that is not found from here is taken from the file's own directory. */
bool exporter_config_read(const char *path, GArray *jobs, GError **error);
