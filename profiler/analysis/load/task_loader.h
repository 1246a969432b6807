/*
 * Loading, the part about processes, threads and their mappings.
 *
 * A Start record opens a new lifetime for its pid or tid. Any other mention continues the present
 * one, or opens one whose start is unknown: some Windows traces describe a thread only at the end.
 */
#pragma once

#include "profiler/analysis/load/code_loader.h"

typedef struct task_loader TaskLoader;

TaskLoader *task_loader_new(Profile *profile, CodeLoader *code);
void task_loader_free(TaskLoader *tasks);

/* These take the records about tasks, and ignore the rest. */
void task_loader_apply_kernel(TaskLoader *tasks, const struct etl_record *record, uint64_t time);
void task_loader_apply_meta(TaskLoader *tasks, const struct meta *meta, uint64_t time);

/* The index of the thread that has this tid now. */
uint32_t task_loader_thread(TaskLoader *tasks, uint32_t tid);

/* Likewise of a process. */
uint32_t task_loader_process(TaskLoader *tasks, uint32_t pid);

/* For a thread that no record describes, a stack tells the process. */
void task_loader_place_thread(TaskLoader *tasks, uint32_t thread, uint32_t pid);

/* From `time` on, a lost record may have replaced any mapping, or any process's program. */
void task_loader_miss_changes(TaskLoader *tasks, uint64_t time);

void task_loader_finish(TaskLoader *tasks);

/* NULL if it has none. For our own traces only the present is kept. */
const AddressSpace *task_loader_space(const TaskLoader *tasks, uint32_t process, uint64_t time);

/* Changes whenever an address in that process may have changed its meaning. */
uint64_t task_loader_space_version(const TaskLoader *tasks, uint32_t process);
