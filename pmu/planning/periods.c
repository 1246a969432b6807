#include "pmu/planning/periods.h"

#include <math.h>

#define USUAL_HZ 2.5e9 /* where the nominal rate is unknown */
#define USUAL_TIMER_HZ 997

/* The kernel applies its limit to each tick, so a rate must stay well below it. */
#define USABLE_PART_OF_LIMIT 0.5

/* The most that an event happens in a nominal cycle, as a multiple of its factor below. */
#define FASTEST_OVER_FACTOR 4

static uint64_t next_prime(uint64_t number)
{
    for (;; number++) {
        uint64_t divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor++;
        if (divisor * divisor > number)
            return number;
    }
}

static double usable_rate(const struct pmu_machine *machine)
{
    return machine->max_sample_rate ? (double)machine->max_sample_rate * USABLE_PART_OF_LIMIT
                                    : INFINITY;
}

bool pmu_brisk_timer_helps(const struct pmu_machine *machine, uint64_t timer_period_ns)
{
    return timer_period_ns > 2 * PMU_BRISK_PERIOD_NS &&
           usable_rate(machine) >= 1e9 / PMU_BRISK_PERIOD_NS;
}

uint64_t pmu_default_timer_hz(const struct pmu_machine *machine)
{
    double usable = usable_rate(machine);
    return usable >= USUAL_TIMER_HZ ? USUAL_TIMER_HZ : next_prime((uint64_t)MAX(usable * 0.9, 2));
}

uint64_t pmu_default_period(const struct pmu_machine *machine, const struct pmu_event *event,
                            uint64_t timer_period_ns)
{
    /* In cycles of one timer period. The rarer the event, the shorter its period. */
    static const double factors[PMU_ROLE_COUNT] = {
        [PMU_ROLE_NONE] = 0.41,
        [PMU_ROLE_CYCLES] = 1.37,
        [PMU_ROLE_REF_CYCLES] = 2.29,
        [PMU_ROLE_INSTRUCTIONS] = 1.73,
        [PMU_ROLE_CACHE_REFERENCES] = 0.041,
        [PMU_ROLE_CACHE_MISSES] = 0.0041,
        [PMU_ROLE_BRANCHES] = 0.41,
        [PMU_ROLE_BRANCH_MISSES] = 0.0041,
        [PMU_ROLE_BUS_CYCLES] = 0.059,
    };
    if (event->role == PMU_ROLE_CLOCK)
        return timer_period_ns;
    if (event->encoding.type == PERF_TYPE_SOFTWARE)
        return event->encoding.config == PERF_COUNT_SW_PAGE_FAULTS ||
                       event->encoding.config == PERF_COUNT_SW_PAGE_FAULTS_MIN
                   ? 101
                   : 1;
    g_autofree char *name = g_ascii_strdown(event->name, -1);
    enum pmu_role role = !event->role && strstr(name, "mis") ? PMU_ROLE_CACHE_MISSES : event->role;
    /* Rounded, since it is measured and the periods should be the same in every run. */
    double hz =
        machine->cpu.nominal_hz ? round((double)machine->cpu.nominal_hz / 5e7) * 5e7 : USUAL_HZ;
    /* Throttling stops the count too, which leaves the CPI unknown. */
    double seconds = MAX((double)timer_period_ns / 1e9, FASTEST_OVER_FACTOR / usable_rate(machine));
    return next_prime((uint64_t)CLAMP(hz * seconds * factors[role], 1000, 2e9));
}
