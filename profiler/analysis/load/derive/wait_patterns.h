/* What only the waits of a process together can tell. Their kinds must be known. */
#pragma once

#include "profiler/analysis/model/profile.h"

/* A semaphore is a lock where those who wait for it also post it, as Python's locks are. */
void wait_patterns_find_semaphore_locks(Profile *profile);

/* A fatal signal wakes a thread so that it can exit. Its wait for a lock is unfinished all the
 * same. */
void wait_patterns_find_killed_waiters(Profile *profile);
