/*
 * The work that an idle CPU does for interrupts, such as receiving from the network.
 *
 * It runs in the idle task, so the kernel can only leave it out together with the idling. Here the
 * two are told apart by the sample's kernel frames.
 */
#pragma once

#include "base/task_event.h"

typedef struct idle_work IdleWork;

/* NULL if they cannot be told apart: the kernel hides its addresses, or other tasks have id 0 too.
 */
IdleWork *idle_work_new(void);
void idle_work_free(IdleWork *work);

/* True for a timer sample of a CPU that has nothing to do. */
bool idle_work_is_mere_idling(const IdleWork *work, const struct task_event *event);
