/*
 * When the tracer ticks. Time is cut into periods, and each has its tick at a random moment, so no
 * program can fall into step with them. Periods grow while ticks take more than their budget.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct pace {
    uint64_t wanted_period;
    double budget; /* the share of a CPU */
    double cost;   /* of a tick, of late */
    uint64_t start, period, due;
    uint64_t least_delay; /* of any tick so far */
};

struct pace pace_start(uint64_t period, double budget, uint64_t now);

/* Whether the tick that is due comes later than waking up takes on this machine. */
bool pace_is_late(struct pace *pace, uint64_t now);

/* The tick that was due has been taken. With it, `cost` has been spent since the last. */
void pace_advance(struct pace *pace, uint64_t cost, uint64_t now);
