/*
 * Bounds what a library may allocate for one of a target's unwind rules. Six bytes that name a
 * far register would have libdw clear 2 GB.
 *
 * It holds for the whole process, so nothing that aborts when malloc fails may run under it.
 */
#pragma once

#include <sys/resource.h>

struct memory_cap {
    struct rlimit before;
    rlim_t in_use;
};

/* Allows `bytes` more than are in use. */
struct memory_cap memory_cap_set(rlim_t bytes);

/* Returns how much more is in use than when it was set. */
rlim_t memory_cap_lift(struct memory_cap cap);
