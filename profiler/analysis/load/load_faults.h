/* Loading, the part about page faults. Windows may name a file only after its faults. */
#pragma once

#include "profiler/analysis/load/stack_owner.h"
#include "profiler/analysis/load/task_loader.h"

/* `files` holds the path for each key, as far as the trace has been read. */
struct stack_owner load_faults_add(Profile *profile, TaskLoader *tasks, GHashTable *files,
                                   const struct etl_record *record, uint64_t time);
void load_faults_name_file(Profile *profile, GHashTable *files, const struct etl_record *record);
void load_faults_finish(Profile *profile, GHashTable *files);
