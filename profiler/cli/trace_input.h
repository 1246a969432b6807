/*
 * What a command reads: an ETL trace or a perf.data file, from a path or from standard input ("-").
 *
 * A pipe is first copied to a nameless file, and perf.data is converted to another. So the loader
 * only ever meets ETL in a file.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

/* `wishes` may be NULL. */
Profile *trace_input_load(const char *path, const struct code_wishes *wishes, GError **error);

/* Several windows of `record --every`, as one recording. */
Profile *trace_input_load_windows(char *const *paths, const struct code_wishes *wishes,
                                  GError **error);

EtlReader *trace_input_read(const char *path, GError **error);

/* Writes the trace of a perf.data file to `output`. */
bool trace_input_convert(const char *path, char *const *symbol_paths, const char *output,
                         GError **error);

/* Whether that file is one of the two, and so must not be overwritten. */
bool trace_input_is_recording(const char *path);
