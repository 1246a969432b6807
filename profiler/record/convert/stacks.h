/*
 * Makes the stacks that go into the trace, and asks for the names of new addresses.
 *
 * A stack that did not reach its root ends in an enum stack_break. Each lasts until the next call.
 */
#pragma once

#include "pmu/planning/plan.h"
#include "profiler/naming/namer.h"
#include "profiler/record/convert/kernel_parts.h"
#include "profiler/record/convert/tasks.h"
#include "profiler/record/source/event_source.h"
#include "profiler/trace/kernel_records.h"
#include "profiler/trace/meta.h"

typedef struct stacks Stacks;

Stacks *stacks_new(EtlWriter *writer, const struct kernel_parts *kernel, Namer *namer,
                   const PmuPlan *plan, const struct event_source_facts *facts);
void stacks_free(Stacks *stacks);

/* The per-sample path. A sample without stacks gives its one address. */
struct etl_frames stacks_of_sample(Stacks *stacks, struct thread *thread,
                                   const struct task_event *event);

/* Reads a blocked thread's stack from its memory. The depth is 0 if that is not permitted. */
struct etl_frames stacks_of_blocked(Stacks *stacks, const struct thread *thread, uint64_t sp,
                                    uint64_t pc);

/* The same from a copy that the source has made. */
struct etl_frames stacks_of_seen_blocked(Stacks *stacks, const struct thread *thread,
                                         const struct task_event *event);

/* For a stack that a thread has walked by itself. */
struct etl_frames stacks_of_return_addresses(Stacks *stacks, const struct thread *thread,
                                             const uint64_t *addresses, size_t count, bool is_cut);

/* Whether the last stack lacks frames of a script, which a look at the blocked thread could give.
 */
bool stacks_has_unread(const Stacks *stacks);

/* For the wait of the last stack: lets its runtime put it right, and has its address named. */
void stacks_explain_wait(Stacks *stacks, bool is_futex, struct reader_wait *wait);

/* How many samples so far needed a frame pointer somewhere, or lack a caller for want of one. */
uint64_t stacks_by_frame_pointer(const Stacks *stacks);
