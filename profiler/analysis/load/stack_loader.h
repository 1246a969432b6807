/*
 * Loading, the part that gives our own samples their stacks.
 *
 * Each stack is whole and follows its sample at once, so it is resolved against the mappings of
 * the moment and nothing is held back.
 */
#pragma once

#include "profiler/analysis/load/task_loader.h"
#include "profiler/trace/kernel_records.h"

typedef struct stack_loader StackLoader;

StackLoader *stack_loader_new(Profile *profile, CodeLoader *code, TaskLoader *tasks);
void stack_loader_free(StackLoader *stacks);

/* `stack` is NULL for a sample that has none. */
void stack_loader_resolve(StackLoader *stacks, struct sample *sample,
                          const struct etl_stack *stack);

/* The stack of any other record: `depth` frames of 8 bytes, leaf first. 0 if there are none. */
uint32_t stack_loader_intern(StackLoader *stacks, uint32_t thread, uint64_t time,
                             const void *frames, size_t depth);
