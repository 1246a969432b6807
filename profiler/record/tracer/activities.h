/*
 * Who is on a CPU. /proc calls a thread "running" also while it only waits for one. Stopping that
 * thread would show where it was woken, and not where it spends its time.
 */
#pragma once

#include "profiler/record/tracer/census.h"

/*
 * Sets the `activity` of each thread after a census. `woken_at` is from task_files_read_last_run()
 * on ourselves. Returns the thread that we have displaced, or NULL.
 */
struct traced_thread *activities_judge(Census *census, uint32_t own_cpu, uint64_t woken_at);
