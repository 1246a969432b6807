/* A loaded record that a Stack record may follow. */
#pragma once

#include "profiler/analysis/model/profile.h"

enum owner_kind {
    OWNER_NONE,
    OWNER_SAMPLE,
    OWNER_STINT,
    OWNER_WAKE,
    OWNER_FAULT,
};

struct stack_owner {
    uint64_t time;
    enum owner_kind kind;
    uint32_t index;
    uint32_t thread; /* whose stack it is */
    uint32_t cpu;
};

static inline uint32_t *stack_owner_place(const Profile *profile, const struct stack_owner *owner)
{
    switch (owner->kind) {
    case OWNER_STINT:
        return &profile_stint(profile, owner->index)->stack;
    case OWNER_WAKE:
        return &profile_wake(profile, owner->index)->stack;
    case OWNER_FAULT:
        return &profile_fault(profile, owner->index)->stack;
    default:
        return &profile_sample(profile, owner->index)->stack;
    }
}
