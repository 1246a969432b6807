/* What a thread waits for, as far as its system call tells. */
#pragma once

#include "profiler/system/proc.h"
#include "profiler/trace/meta.h"

enum wait_kind call_kind(uint32_t tid, const struct proc_call *call);
