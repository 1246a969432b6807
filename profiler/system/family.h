/*
 * Processes together with their descendants, and the CPU time that the kernel has charged them.
 *
 * That account needs no counter, so it also covers processes that may not be profiled. A process
 * that ends passes its time to the parent that waits for it. Without such a parent in the family,
 * its last reading stands. The total can therefore fall short, but counts nothing twice.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

/* An array of pid_t, parents first. We and our own children are never among the descendants. */
GArray *family_list(const GArray *pids);

struct family_usage {
    uint64_t cpu_time, minor_faults, major_faults;
};

struct family_usage family_usage_of(const struct rusage *usage);

typedef struct family Family;

Family *family_new(void);
void family_free(Family *family);

/* `parent_pid` may be 0. */
void family_add(Family *family, uint32_t pid, uint32_t parent_pid);
void family_add_all(Family *family, const GArray *pids);

/* Searches /proc, which is slow, for those that were never added. */
void family_add_descendants(Family *family);

/* One that is known to have ended. */
void family_remove(Family *family, uint32_t pid);

/* One that we have waited for ourselves, with its resource usage. */
void family_settle(Family *family, uint32_t pid, struct family_usage usage);

/* Reads all members anew. */
struct family_usage family_read(Family *family);

/* An array of pid_t: those that were there at the last reading, or have been added since. */
GArray *family_living(const Family *family);
