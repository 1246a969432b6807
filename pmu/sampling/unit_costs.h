/*
 * What each thing that the kernel does for a recording costs the target on this machine.
 *
 * Most of that work runs with interrupts off, where no sample can show it. A virtual machine pays
 * several times what bare metal does, so it is measured.
 */
#pragma once

#include "pmu/planning/plan.h"

/* In nanoseconds. */
struct pmu_unit_costs {
    uint64_t sample;
    uint64_t restart; /* of the timer, when a task leaves the CPU and returns */
    uint64_t record;  /* of a switch, in or out */
    uint64_t wake;    /* its record */
    uint64_t wait_stack;
    uint64_t inheriting; /* one event, by a new task */
};

extern const struct pmu_unit_costs pmu_unit_costs_at_most;

/* That one alone, in about 2 ms. A usual figure if it cannot be measured. */
uint64_t pmu_unit_cost_of_inheriting(const PmuPlan *plan);

/* Likewise. 0 if it cannot be measured. */
uint64_t pmu_unit_cost_of_a_sample(const PmuPlan *plan);

/* Takes about 15 ms, in a child process. False if that failed. */
bool pmu_unit_costs_measure(const PmuPlan *plan, struct pmu_unit_costs *costs);
