/*
 * Finds, on this machine, the files that another recording had mapped.
 *
 * Only a build id makes a file the same. It is looked for under its own path, in the directories of
 * --symbol-path, in perf's cache, among the installed debug files, and on debuginfod's servers.
 *
 * perf notes no id for a library that only callers were in, and stacks must still get through it.
 * So on the recording's own host, a file that has kept its inode and has not changed since is
 * opened too. It gives unwind rules, and never names.
 */
#pragma once

#include "base/task_event.h"

typedef struct replay_files ReplayFiles;

/* `symbol_paths` must outlive it. That and `host` may be NULL. */
ReplayFiles *replay_files_new(char *const *symbol_paths, const char *host, uint64_t end_unix_ns);
void replay_files_free(ReplayFiles *files);

/* As mapped_file_open(), for a mapping at that time. Failing the file itself, it can be its debug
 * file. */
int replay_files_open(ReplayFiles *files, const struct event_mapping *mapping, uint64_t unix_ns,
                      const char **problem);
