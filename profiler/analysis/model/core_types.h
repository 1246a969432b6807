/* A hybrid CPU's figures for each type of core, as means over the runs. */
#pragma once

#include "profiler/analysis/model/counter_totals.h"

/* 0 unless the CPU is hybrid. */
unsigned core_types_in(const Profile *profile);

struct core_type_totals {
    double seconds;
    double cpi; /* negative if unknown */
};

struct core_type_totals core_type_totals(const Profile *profile, unsigned core);

/* Unknown if the counter did not count there. */
struct count core_type_count(const Profile *profile, unsigned core, size_t counter);
