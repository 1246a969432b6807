/* What a thread waits for, as far as its system call tells. */
#pragma once

#include "profiler/system/world.h"
#include "profiler/trace/meta.h"

enum wait_kind call_kind(const struct world *world, uint32_t tid, const struct proc_call *call);
