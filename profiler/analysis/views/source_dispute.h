/* Finds a function to which the timer gives far more samples than another source does. */
#pragma once

#include "profiler/analysis/model/profile.h"

struct source_dispute {
    const char *function;
    double by_timer, by_other; /* its own share of each one's samples */
};

/* The worst of them. False unless it is too large to be chance or of little interest. */
bool source_dispute_find(const Profile *profile, uint32_t other, struct source_dispute *dispute);
