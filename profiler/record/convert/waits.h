/*
 * Writes every switch and wake-up, with as many of their stacks as can be had.
 *
 * ETL gives a wait's stack to its switch-in, so it is held from the switch-out on. Where the kernel
 * gave none, the thread is looked at through /proc, and what was seen counts if the switch records
 * then show that it was blocked throughout.
 */
#pragma once

#include "profiler/record/convert/stacks.h"

/* Where the stacks of blocked threads come from. */
enum wait_stacks {
    WAIT_STACKS_FROM_KERNEL, /* and from /proc for those that it leaves out */
    WAIT_STACKS_FROM_PROC,
    WAIT_STACKS_SEEN, /* by the source, whose switches are samples too */
};

typedef struct waits Waits;

/* Threads that are known by now count as off the CPU until they show otherwise. */
Waits *waits_new(EtlWriter *writer, Tasks *tasks, Stacks *stacks, const struct world *world,
                 enum wait_stacks origin);
void waits_free(Waits *waits);

/* Takes every record while its thread is known: an exit before the tasks do, and others after. */
void waits_apply(Waits *waits, const struct task_event *event);

/* All records up to `now` have been applied. */
void waits_caught_up(Waits *waits, uint64_t now);

/* How long that call may be put off. */
int waits_patience_ms(const Waits *waits);

/* Writes what was held back, and the stacks of long waits; `at_the_end`, of all open ones. */
void waits_flush(Waits *waits, uint64_t now, bool at_the_end);
