/* The page's locks: each (lock, stack) that waited or woke is the subject of a cell. */
#pragma once

#include "profiler/analysis/model/locks.h"
#include "profiler/analysis/views/stack_sums.h"
#include "profiler/output/page/page.h"

typedef struct page_locks {
    Locks locks;
    StackSums uses; /* the group is twice the lock, + 1 for a waker */
} PageLocks;

PageLocks page_locks_new(const Profile *profile);
void page_locks_clear(PageLocks *locks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PageLocks, page_locks_clear)

/* Two of cell_subject, whose context is the PageLocks. */
uint32_t page_locks_waiter(void *context, uint32_t stack, uint32_t index, double weight);
uint32_t page_locks_waker(void *context, uint32_t stack, uint32_t index, double weight);

/* Adds "locks" and "lockUses". */
void page_locks_describe(const PageLocks *locks, FrameTree *tree, json_t *description);
