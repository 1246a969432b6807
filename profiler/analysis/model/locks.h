/*
 * Tells which futex addresses are one lock, as a programmer counts them.
 *
 * A variable is a lock of its own. Other addresses of a process are one lock if they were waited
 * for from the same place, and a place is a whole stack, so that wrappers do not join them all.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

#define NO_LOCK UINT32_MAX

struct lock {
    uint64_t address; /* the first, if there are several */
    uint32_t addresses;
    uint32_t process;
    uint32_t variable; /* a location, or 0 */
    enum wait_kind kind;
};

typedef struct locks {
    GArray *locks;
    uint32_t *of_stint; /* an index into `locks`, or NO_LOCK */
} Locks;

Locks locks_find(const Profile *profile);
void locks_clear(Locks *locks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Locks, locks_clear)

static inline struct lock *locks_at(const Locks *locks, size_t index)
{
    return &g_array_index(locks->locks, struct lock, index);
}

/* Its variable's name, or else a description. */
char *lock_name(const Profile *profile, const struct lock *lock);
