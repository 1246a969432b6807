/* How often each event is sampled, unless the user says. */
#pragma once

#include "pmu/machine.h"

/* That of `record` by default: 997 Hz, in whole ETL ticks. */
#define PMU_USUAL_TIMER_PERIOD_NS 1003000

/* That of the ptrace backend, whose samples cost more: 250 Hz. */
#define PMU_PTRACE_PERIOD_NS 4000000

/* Of the second timer, which runs only while tasks are too short for the first. 8,849 Hz. */
#define PMU_BRISK_PERIOD_NS 113000

/* What ended tasks may take along in part-used periods before that is countered. */
#define PMU_TOLERATED_TIMER_LOSS_NS 40000000

/* Whether that timer is much faster than the usual one, and would not be throttled. */
bool pmu_brisk_timer_helps(const struct pmu_machine *machine, uint64_t timer_period_ns);

/* A prime, so that it keeps out of step with programs. It is 997 unless that would be throttled. */
uint64_t pmu_default_timer_hz(const struct pmu_machine *machine);

/* A prime, and for the clocks at least 10 % away from the timer's rate and from each other. */
uint64_t pmu_default_period(const struct pmu_machine *machine, const struct pmu_event *event,
                            uint64_t timer_period_ns);
