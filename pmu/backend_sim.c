/*
 * Simulated backends: a 2.83 GHz Penryn whose counters are the real task clock times a rate.
 *
 * They show how truecycle reacts to a fault, and nothing of how any silicon behaves. The rates are
 * those of the report in docs/penryn.md.
 */
#include <errno.h>

#include "base/time_units.h"
#include "pmu/backend.h"
#include "pmu/events/generation.h"

#define GIGAHERTZ 2.83
#define CPI 0.562
#define STOLEN_AFTER_NS (500 * MS)

enum {
    SHORTEST_TIMER_NS = 10000
};

static struct pmu_machine simulated_machine(void)
{
    struct pmu_machine machine = {.cpu = pmu_generation_example(pmu_generation_named("penryn")),
                                  .libpfm_pmu = "core",
                                  .cores = {{"simulated", PERF_TYPE_RAW}},
                                  .core_count = 1};
    g_strlcpy(machine.cpu.name, "simulated Core 2 (Penryn) @ 2.83GHz", sizeof(machine.cpu.name));
    machine.cpu.nominal_hz = (uint64_t)(GIGAHERTZ * 1e9);
    machine.cpu.general_counters = PMU_MAX_EVENTS; /* it never multiplexes */
    return machine;
}

static double events_per_ns(enum pmu_role role)
{
    static const double rates[PMU_ROLE_COUNT] = {
        [PMU_ROLE_CYCLES] = GIGAHERTZ,
        [PMU_ROLE_REF_CYCLES] = GIGAHERTZ,
        [PMU_ROLE_INSTRUCTIONS] = GIGAHERTZ / CPI,
        [PMU_ROLE_CACHE_REFERENCES] = GIGAHERTZ / CPI * 0.010,
        [PMU_ROLE_CACHE_MISSES] = GIGAHERTZ / CPI * 0.001,
        [PMU_ROLE_BRANCHES] = GIGAHERTZ / CPI * 0.200,
        [PMU_ROLE_BRANCH_MISSES] = GIGAHERTZ / CPI * 0.002,
        [PMU_ROLE_BUS_CYCLES] = GIGAHERTZ / 8.5,
    };
    return rates[role];
}

static int open_simulated(struct pmu_counter *counter, const struct perf_event_attr *wanted,
                          struct pmu_scope scope, bool reference_is_dead)
{
    if (wanted->type == PERF_TYPE_SOFTWARE)
        return pmu_backend_perf.open(counter, wanted, scope);
    enum pmu_role role = pmu_natural_role(&counter->backend->machine.cpu,
                                          &(struct pmu_encoding){wanted->type, wanted->config});
    double rate = events_per_ns(role);
    if (rate == 0)
        return ENOENT;

    bool is_dead = reference_is_dead && role == PMU_ROLE_REF_CYCLES;
    struct perf_event_attr attr = *wanted;
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_TASK_CLOCK;
    attr.precise_ip = 0;
    if (attr.sample_period)
        attr.sample_period =
            is_dead ? 0 : MAX((uint64_t)((double)attr.sample_period / rate), SHORTEST_TIMER_NS);
    counter->is_simulated = true;
    counter->events_per_ns = is_dead ? 0 : rate;
    return pmu_backend_perf.open(counter, &attr, scope);
}

static int open_healthy(struct pmu_counter *counter, const struct perf_event_attr *attr,
                        struct pmu_scope scope)
{
    return open_simulated(counter, attr, scope, false);
}

static int open_penryn(struct pmu_counter *counter, const struct perf_event_attr *attr,
                       struct pmu_scope scope)
{
    return open_simulated(counter, attr, scope, scope.with_stacks);
}

static bool read_healthy(struct pmu_counter *counter, struct pmu_count *count)
{
    bool answered = pmu_backend_perf.read(counter, count);
    if (counter->is_simulated)
        count->value = (uint64_t)((double)count->value * counter->events_per_ns);
    return answered;
}

static bool is_stolen(const struct pmu_counter *counter)
{
    return counter->is_simulated && pmu_now() - counter->backend->created > STOLEN_AFTER_NS;
}

static int open_stolen(struct pmu_counter *counter, const struct perf_event_attr *wanted,
                       struct pmu_scope scope)
{
    struct perf_event_attr attr = *wanted;
    if (attr.type != PERF_TYPE_SOFTWARE &&
        pmu_now() - counter->backend->created > STOLEN_AFTER_NS) {
        attr.disabled = 1;
        attr.enable_on_exec = 0;
    }
    return open_healthy(counter, &attr, scope);
}

static bool read_stolen(struct pmu_counter *counter, struct pmu_count *count)
{
    if (is_stolen(counter))
        pmu_counter_disable(counter);
    return read_healthy(counter, count);
}

const struct pmu_backend pmu_backends_simulated[PMU_SIMULATED_BACKENDS] = {
    {"sim:healthy", true, simulated_machine, open_healthy, read_healthy, events_per_ns},
    {"sim:penryn", true, simulated_machine, open_penryn, read_healthy, events_per_ns},
    {"sim:stolen", true, simulated_machine, open_stolen, read_stolen, events_per_ns},
};
