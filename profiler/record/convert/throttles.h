/* Sums the kernel's throttling of each source, which can come a thousand times a second. */
#pragma once

#include "base/task_event.h"
#include "profiler/trace/meta.h"

typedef struct throttles Throttles;

Throttles *throttles_new(size_t cpu_limit, size_t source_count);
void throttles_free(Throttles *throttles);

/* Takes EVENT_THROTTLE and EVENT_UNTHROTTLE records. */
void throttles_apply(Throttles *throttles, const struct task_event *event);

/* Writes what has gathered since the last call. */
void throttles_write(Throttles *throttles, EtlWriter *writer, uint64_t time);
