/*
 * Loading, the part that gives records from Windows their stacks.
 *
 * There a stack comes in parts, late and on any CPU, often as a key that is defined later still,
 * and the images may be listed only at the end. So all is collected first and joined last.
 */
#pragma once

#include "profiler/analysis/load/stack_owner.h"
#include "profiler/analysis/load/task_loader.h"
#include "profiler/trace/kernel_records.h"

typedef struct stack_parts StackParts;

StackParts *stack_parts_new(Profile *profile, CodeLoader *code, TaskLoader *tasks);
void stack_parts_free(StackParts *parts);

/* The record at `ticks` can now own parts. */
void stack_parts_expect(StackParts *parts, uint64_t ticks, const struct stack_owner *owner);

/* Takes a Stack record, a key reference or a key definition. */
void stack_parts_add(StackParts *parts, const struct etl_record *record,
                     const struct etl_stack *stack);

/* Gives every owner its stack, and every sample its process's name. */
void stack_parts_join(StackParts *parts);
