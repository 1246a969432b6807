/*
 * The kernel swaps the events of a parent and its child when it switches between them, so the
 * parent's part-used period can die with the child. An anchor, which is any event that is not
 * inherited, forbids that. While they are on, each thread that keeps forking gets one.
 */
#pragma once

#include "pmu/planning/plan.h"

enum {
    MOST_ANCHORS = 8
};

/* Starts zeroed. */
struct anchors {
    bool are_on;
    struct anchor {
        uint32_t tid, forks;
        uint64_t last_fork;
        struct pmu_counter counter;
    } parents[MOST_ANCHORS];
};

void anchors_set(struct anchors *anchors, const PmuPlan *plan, bool on);

void anchors_see_fork(struct anchors *anchors, const PmuPlan *plan, uint32_t parent, uint64_t time);
