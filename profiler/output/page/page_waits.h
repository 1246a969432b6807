/*
 * What the timeline tells of a wait: its kind, its lock, where it began and what ended it. Waits
 * that agree in all of that share a story, which is the subject of their cells.
 */
#pragma once

#include "profiler/analysis/model/locks.h"
#include "profiler/output/page/page.h"

typedef struct page_waits {
    FrameTree *tree;
    const Locks *locks;
    uint64_t resolution;
    GArray *stories;
    GHashTable *story_numbers;
    GArray *trails; /* the innermost functions of stacks, as a tree from the leaves outwards */
    struct pair_map trail_numbers;
    uint32_t *trail_of_stack; /* 0 until it is needed */
} PageWaits;

PageWaits page_waits_new(FrameTree *tree, const Locks *locks);
void page_waits_clear(PageWaits *waits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PageWaits, page_waits_clear)

/* The start and the subject of a cell_request, whose context is the PageWaits. */
void page_waits_start(void *context, uint64_t resolution);
uint32_t page_waits_story(void *context, uint32_t stack, uint32_t index, double weight);

/* Adds "stories" and "trails". */
void page_waits_describe(const PageWaits *waits, json_t *description);
