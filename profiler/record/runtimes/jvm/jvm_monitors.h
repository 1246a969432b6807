/*
 * Which monitor a thread waits to enter. Each thread sleeps on a futex of its own, so that does not
 * tell. The thread's record does, but only for as long as it waits, and most waits are over before
 * they are read. The monitor's address is also in the runtime's frames in the copy of the stack:
 * the waits that last show in which slot, for each path through the runtime.
 */
#pragma once

#include "profiler/record/runtimes/jvm/jvm_layout.h"

typedef struct jvm_monitors JvmMonitors;

JvmMonitors *jvm_monitors_new(const struct jvm *jvm);
void jvm_monitors_free(JvmMonitors *monitors);

/* `frame` is the generated code that has asked the runtime for it. 0 if it is not known. */
uint64_t jvm_monitors_awaited(JvmMonitors *monitors, const struct weave *weave, size_t frame);
