#include "profiler/record/stack_budget.h"

#include "base/time_units.h"

enum {
    NS_FOR_EACH_STACK = 250000,
    BURST_NS = SECOND, /* a program that was quiet may use up this much at once */
    SHORTEST_REST_NS = 5 * MS,
    /* Switching visits every thread on every CPU. It may take one part in this many of the time. */
    SWITCHING_COST_LIMIT = 100,
};

void stack_budget_spend(struct stack_budget *budget, uint64_t time)
{
    budget->paid_until = MAX(budget->paid_until, time - MIN(time, BURST_NS)) + NS_FOR_EACH_STACK;
}

void stack_budget_enforce(struct stack_budget *budget, PmuSampler *sampler, uint64_t now)
{
    if (budget->resting ? now < MAX(budget->paid_until, budget->rest_until)
                        : budget->paid_until <= now)
        return;
    uint64_t before = pmu_now();
    budget->resting = !budget->resting;
    pmu_sampler_set_wait_stacks(sampler, !budget->resting);
    budget->rest_until = now + MAX((pmu_now() - before) * SWITCHING_COST_LIMIT, SHORTEST_REST_NS);
}
