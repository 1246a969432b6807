/*
 * The files of `record --every`: NAME.1.etl, NAME.2.etl and so on.
 *
 * A file of such a name is ours only if it is a window that bears that number, and no link. Nothing
 * else is ever deleted, and no number of a file that is there is used again.
 */
#pragma once

#include "profiler/record/file/trace_file.h"

typedef struct window_files WindowFiles;

/* `retain` 0 keeps all. The first number is above `least_number` too. */
WindowFiles *window_files_new(const char *path, unsigned retain, uint64_t least_number);
void window_files_free(WindowFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WindowFiles, window_files_free)

/* That of the window that is created next. */
uint64_t window_files_next_number(const WindowFiles *files);

/* The number is used up even if this fails. */
TraceFile *window_files_create(WindowFiles *files, GError **error);

/* Takes note of a window that is in place, and deletes the oldest beyond what is retained. */
void window_files_add(WindowFiles *files, uint64_t number);

char *window_files_path(const char *path, uint64_t number);

/* The numbers, as uint64_t and in order, of all files that are named like a window. */
GArray *window_files_list(const char *path);

/* The lowest number above that one which a file has, or UINT64_MAX. */
uint64_t window_files_first_above(const char *path, uint64_t number);
