/*
 * Bounds what the stacks of switches and wake-ups may cost. Beyond their rate they are taken in
 * short bursts, which start whatever the program is doing, and so are a fair sample.
 */
#pragma once

#include "pmu/sampler.h"

/* Starts zeroed. */
struct stack_budget {
    uint64_t paid_until; /* each stack moves this on by its share of a second */
    uint64_t rest_until;
    bool resting;
};

void stack_budget_spend(struct stack_budget *budget, uint64_t time);

/* Turns the stacks off or on again. */
void stack_budget_enforce(struct stack_budget *budget, PmuSampler *sampler, uint64_t now);
