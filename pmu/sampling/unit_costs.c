#include "pmu/sampling/unit_costs.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pmu/planning/periods.h"

enum {
    ROUNDS = 15, /* of which the median counts */
    USUAL_INHERITING_NS = 1700,
    EXCHANGES = 4,
    INHERITED = 16,
    RING_BYTES = 128 << 10,
    SHORTEST_INTERRUPT_NS = 700,
    LONGEST_WAIT_NS = 200 * PMU_BRISK_PERIOD_NS,
};

const struct pmu_unit_costs pmu_unit_costs_at_most = {25000, 8000, 1000, 2000, 10000, 4000};

struct rig {
    const PmuPlan *plan;
    int there[2], back[2]; /* pipes to a thread that has no events */
};

static int compare_times(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static uint64_t median_of(uint64_t (*measure)(const struct rig *), const struct rig *rig)
{
    uint64_t times[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++)
        times[i] = measure(rig);
    qsort(times, ROUNDS, sizeof(*times), compare_times);
    return times[ROUNDS / 2];
}

static uint64_t time_clock(const struct rig *rig)
{
    uint64_t start = pmu_now();
    return pmu_now() - start;
}

static uint64_t time_interrupt(const struct rig *rig)
{
    uint64_t shortest = SHORTEST_INTERRUPT_NS + 4 * median_of(time_clock, rig);
    uint64_t start = pmu_now();
    for (uint64_t before = start, now; before - start < LONGEST_WAIT_NS; before = now)
        if ((now = pmu_now()) - before > shortest)
            return now - before;
    return 0;
}

static void *echo(void *context)
{
    const struct rig *rig = context;
    for (char byte; read(rig->there[0], &byte, 1) == 1 && write(rig->back[1], &byte, 1) == 1;)
        continue;
    return NULL;
}

static uint64_t time_exchange(const struct rig *rig)
{
    uint64_t start = pmu_now();
    char byte = 0;
    for (int i = 0; i < EXCHANGES; i++)
        if (write(rig->there[1], &byte, 1) != 1 || read(rig->back[0], &byte, 1) != 1)
            _exit(1);
    return (pmu_now() - start) / EXCHANGES;
}

static void *do_nothing(void *context)
{
    return context;
}

static uint64_t time_thread(const struct rig *rig)
{
    uint64_t start = pmu_now();
    pthread_t thread;
    if (pthread_create(&thread, NULL, do_nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
        _exit(1);
    return pmu_now() - start;
}

/* A ring that is mapped for reading alone is overwritten, and never full. */
static struct pmu_counter open_own(const struct rig *rig, uint64_t config,
                                   void (*amend)(const PmuPlan *, struct perf_event_attr *))
{
    struct perf_event_attr attr = pmu_plan_software_attr(rig->plan, config, PMU_START_NOW);
    struct pmu_counter counter;
    attr.inherit = !amend;
    if (amend)
        amend(rig->plan, &attr);
    if (pmu_counter_open(&counter, rig->plan->backend, &attr, (struct pmu_scope){0, -1}) != 0)
        _exit(1);
    /* Where no more memory may be locked, the event's cost is known but for its writing. */
    size_t page = (size_t)getpagesize();
    if (amend)
        (void)mmap(NULL, (attr.sample_stack_user ? RING_BYTES : page) + page, PROT_READ, MAP_SHARED,
                   counter.fd, 0);
    return counter;
}

static void as_timer(const PmuPlan *plan, struct perf_event_attr *attr)
{
    attr->sample_period = PMU_USUAL_TIMER_PERIOD_NS;
}

static void as_brisk_timer(const PmuPlan *plan, struct perf_event_attr *attr)
{
    attr->sample_period = PMU_BRISK_PERIOD_NS;
    if (plan->any_stacks)
        pmu_attr_add_stacks(attr);
}

static void as_switch_records(const PmuPlan *plan, struct perf_event_attr *attr)
{
    attr->context_switch = 1;
}

static void as_wake_records(const PmuPlan *plan, struct perf_event_attr *attr)
{
    attr->type = PERF_TYPE_TRACEPOINT;
    attr->sample_type |= PERF_SAMPLE_RAW;
    attr->sample_period = 1;
}

static void as_wait_stacks(const PmuPlan *plan, struct perf_event_attr *attr)
{
    attr->sample_period = 1;
    pmu_attr_add_stacks(attr);
}

/* How much longer than `*time` it takes now. That becomes the new time. */
static uint64_t growth(uint64_t *time, uint64_t now)
{
    uint64_t more = now - MIN(*time, now);
    *time += more;
    return more;
}

static struct pmu_unit_costs measure_inheriting(const PmuPlan *plan)
{
    struct rig rig = {plan};
    uint64_t time = median_of(time_thread, &rig);
    for (int i = 0; i < INHERITED; i++)
        open_own(&rig, PERF_COUNT_SW_DUMMY, NULL);
    return (struct pmu_unit_costs){.inheriting =
                                       growth(&time, median_of(time_thread, &rig)) / INHERITED};
}

static struct pmu_unit_costs measure_sample(const PmuPlan *plan)
{
    struct rig rig = {plan};
    open_own(&rig, PERF_COUNT_SW_CPU_CLOCK, as_brisk_timer);
    return (struct pmu_unit_costs){.sample = median_of(time_interrupt, &rig)};
}

static struct pmu_unit_costs measure_all(const PmuPlan *plan)
{
    struct pmu_unit_costs costs = {0};
    struct rig rig = {plan};
    pthread_t partner;
    if (pipe(rig.there) != 0 || pipe(rig.back) != 0 ||
        pthread_create(&partner, NULL, echo, &rig) != 0)
        _exit(1);

    uint64_t time = median_of(time_exchange, &rig);
    open_own(&rig, PERF_COUNT_SW_CPU_CLOCK, as_timer);
    costs.restart = growth(&time, median_of(time_exchange, &rig));
    open_own(&rig, PERF_COUNT_SW_DUMMY, as_switch_records);
    costs.record = growth(&time, median_of(time_exchange, &rig)) / 2;
    if (plan->waits && !plan->waking.problem) {
        open_own(&rig, plan->waking.id, as_wake_records);
        costs.wake = growth(&time, median_of(time_exchange, &rig)) / 2;
    }
    if (plan->waits && plan->kernel_permitted) {
        struct pmu_counter stacks = open_own(&rig, PERF_COUNT_SW_CONTEXT_SWITCHES, as_wait_stacks);
        costs.wait_stack = growth(&time, median_of(time_exchange, &rig));
        pmu_counter_disable(&stacks);
    }

    costs.inheriting = measure_inheriting(plan).inheriting;
    costs.sample = measure_sample(plan).sample;
    return costs;
}

static bool in_a_child(struct pmu_unit_costs (*measure)(const PmuPlan *), const PmuPlan *plan,
                       struct pmu_unit_costs *costs)
{
    int answer[2];
    if (pipe(answer) != 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        cpu_set_t here;
        CPU_ZERO(&here);
        CPU_SET((size_t)sched_getcpu(), &here);
        sched_setaffinity(0, sizeof(here), &here);
        *costs = measure(plan);
        _exit(write(answer[1], costs, sizeof(*costs)) != sizeof(*costs));
    }
    close(answer[1]);
    bool answered = TEMP_FAILURE_RETRY(read(answer[0], costs, sizeof(*costs))) == sizeof(*costs);
    close(answer[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return answered;
}

uint64_t pmu_unit_cost_of_inheriting(const PmuPlan *plan)
{
    struct pmu_unit_costs costs;
    return in_a_child(measure_inheriting, plan, &costs) && costs.inheriting ? costs.inheriting
                                                                            : USUAL_INHERITING_NS;
}

uint64_t pmu_unit_cost_of_a_sample(const PmuPlan *plan)
{
    struct pmu_unit_costs costs;
    return in_a_child(measure_sample, plan, &costs) ? costs.sample : 0;
}

bool pmu_unit_costs_measure(const PmuPlan *plan, struct pmu_unit_costs *costs)
{
    return in_a_child(measure_all, plan, costs);
}
