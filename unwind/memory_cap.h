/*
 * Bounds what a library may allocate for one of a target's unwind rules. Six bytes that name a
 * far register would have libdw clear 2 GB.
 *
 * It holds for the whole process, so nothing that aborts when malloc fails may run under it.
 */
#pragma once

#include <sys/resource.h>

/* Allows `bytes` more than are in use. The result is for memory_cap_lift(). */
struct rlimit memory_cap_set(rlim_t bytes);
void memory_cap_lift(struct rlimit before);
