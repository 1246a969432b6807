/* The first level of the top-down method: what became of the slots that the cores had. */
#pragma once

#include "profiler/analysis/model/profile.h"

enum slot_share {
    SLOTS_RETIRING,
    SLOTS_BAD_SPECULATION,
    SLOTS_FRONTEND_BOUND,
    SLOTS_BACKEND_BOUND,
    SLOT_SHARE_COUNT,
};

struct slot_shares {
    const char *reason; /* why they are unknown, or NULL */
    double of[SLOT_SHARE_COUNT];
    double margins[SLOT_SHARE_COUNT]; /* from scaling; 0 without it */
    const char *scope;
    bool scaled;
};

/* Whether the trace was recorded with --topdown. */
bool slot_shares_were_asked(const Profile *profile);

/* `run` is NULL for a trace without readings. */
struct slot_shares slot_shares_of(const Profile *profile, const struct run *run);
