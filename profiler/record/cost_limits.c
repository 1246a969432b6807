#include "profiler/record/cost_limits.h"

#include "base/time_units.h"
#include "pmu/planning/periods.h"
#include "pmu/sampling/unit_costs.h"
#include "profiler/record/kernel_work.h"
#include "profiler/record/short_tasks.h"

enum {
    WINDOW_NS = 50 * MS,
    /* The two records of a switch take about 1 us, so this keeps them to 1 % of the CPU time. */
    CPU_NS_FOR_EACH_SWITCH = 100000,
    FREE_SWITCHES = 2000,   /* a burst of so many costs too little to give up the rest */
    SWITCHES_OF_A_TASK = 4, /* only these tell a short task's CPU time, so they are not counted */
    NS_FOR_EACH_STACK = 500000,
    BURST_NS = 2 * SECOND, /* a program that was quiet may use up this much at once */
    SHORTEST_REST_NS = 5 * MS,
    /* Switching visits every thread on every CPU. It may take one part in this many of the time. */
    SWITCHING_COST_LIMIT = 100,
    FREE_FORKS = 60,
    /* Inheriting may take one part in this many of the CPU time. */
    DETAILS_COST_LIMIT = 50,
    BRISK_COST_LIMIT = 5,
};

/* A cost that is allowed so much at once, and so much for each second of work. */
struct allowance {
    uint64_t owed;
};

struct cost_limits {
    EtlWriter *writer;
    EventSource *source;
    const PmuPlan *plan;
    Converter *converter;
    struct pmu_inheritance inheritance; /* as it is now */
    struct kernel_work work, window;    /* so far, and at the window's start */
    uint64_t window_start;
    struct short_tasks short_tasks;
    struct allowance switches, details, brisk;
    uint64_t inherited; /* copies of events so far */
    bool is_sample_priced;

    bool are_switches_off;
    struct kernel_work last_window, last_seen; /* the start and end of the last one with switches */

    uint64_t paid_until; /* each stack moves this on by its share of a second */
    uint64_t rest_until;
    bool resting;
};

static void write_dropped(const CostLimits *limits, uint64_t now, bool details, bool brisk)
{
    meta_write(limits->writer, now,
               &(struct meta){META_DROPPED, .dropped = {details, brisk, limits->inheritance.all}});
}

CostLimits *cost_limits_new(EtlWriter *writer, EventSource *source, const PmuPlan *plan,
                            Converter *converter)
{
    CostLimits *limits = g_new(CostLimits, 1);
    *limits = (CostLimits){writer,
                           source,
                           plan,
                           converter,
                           source->facts.inheritance,
                           {plan->timer_period_ns},
                           .window_start = world_now(source->facts.world)};
    if (limits->inheritance.is_crowded)
        write_dropped(limits, 0, true, true);
    return limits;
}

void cost_limits_free(CostLimits *limits)
{
    g_free(limits);
}

void cost_limits_take(CostLimits *limits, const struct task_event *event)
{
    kernel_work_take(&limits->work, event);
    if (event->kind == EVENT_FORK)
        limits->inherited += limits->inheritance.all;
    if (event->kind == EVENT_BLOCK || (event->kind == EVENT_WAKE && event->sample.has_stacks))
        limits->paid_until =
            MAX(limits->paid_until, event->time - MIN(event->time, BURST_NS)) + NS_FOR_EACH_STACK;
}

static bool is_exceeded(struct allowance *allowance, uint64_t spent, uint64_t earned,
                        uint64_t at_once)
{
    allowance->owed += spent;
    allowance->owed -= MIN(earned, allowance->owed);
    return allowance->owed > at_once;
}

/* From here on, they are taken to come as they did in the last window. */
static void lose_sight_of_switches(CostLimits *limits, uint64_t now, uint64_t rate)
{
    limits->last_window = limits->window;
    limits->last_seen = limits->work;
    limits->are_switches_off = true;
    converter_stop_timing(limits->converter, now, (uint32_t)rate);
}

static void limit_switches(CostLimits *limits, uint64_t now, uint64_t busy)
{
    uint64_t switches = limits->work.switches - limits->window.switches;
    uint64_t earned = busy / CPU_NS_FOR_EACH_SWITCH +
                      SWITCHES_OF_A_TASK * (limits->work.forks - limits->window.forks);
    if (limits->plan->waits || limits->are_switches_off ||
        !is_exceeded(&limits->switches, switches, earned, FREE_SWITCHES))
        return;
    limits->source->request(limits->source, EVENT_SOURCE_STOP_SWITCHES);
    lose_sight_of_switches(limits, now, switches * SECOND / (now - limits->window_start));
}

/* Of so many events, in this window. */
static bool is_too_dear(const CostLimits *limits, struct allowance *allowance, uint32_t events,
                        uint64_t earned)
{
    uint64_t each = events * limits->inheritance.each_ns;
    return events > 0 && is_exceeded(allowance, (limits->work.forks - limits->window.forks) * each,
                                     earned, FREE_FORKS * each);
}

static void drop_brisk(CostLimits *limits)
{
    limits->source->request(limits->source, EVENT_SOURCE_DROP_BRISK);
    limits->inheritance.all -= limits->inheritance.brisk;
    limits->inheritance.brisk = 0;
}

static void limit_inheritance(CostLimits *limits, uint64_t now, uint64_t busy)
{
    struct pmu_inheritance *inheritance = &limits->inheritance;
    if (is_too_dear(limits, &limits->details, inheritance->details, busy / DETAILS_COST_LIMIT)) {
        write_dropped(limits, now, true, false);
        limits->source->request(limits->source, EVENT_SOURCE_DROP_DETAILS);
        if (!limits->plan->waits && !limits->are_switches_off)
            lose_sight_of_switches(limits, now, 0);
        inheritance->all -= inheritance->details;
        inheritance->details = 0;
    } else if (!inheritance->details &&
               is_too_dear(limits, &limits->brisk, inheritance->brisk, busy / BRISK_COST_LIMIT)) {
        write_dropped(limits, now, false, true);
        drop_brisk(limits);
    }
}

static void limit_stacks(CostLimits *limits, uint64_t now)
{
    EventSource *source = limits->source;
    if (limits->resting ? now < MAX(limits->paid_until, limits->rest_until)
                        : limits->paid_until <= now)
        return;
    uint64_t before = world_now(source->facts.world);
    limits->resting = !limits->resting;
    source->request(source,
                    limits->resting ? EVENT_SOURCE_WAIT_STACKS_OFF : EVENT_SOURCE_WAIT_STACKS_ON);
    limits->rest_until = now + MAX((world_now(source->facts.world) - before) * SWITCHING_COST_LIMIT,
                                   SHORTEST_REST_NS);
}

/*
 * Where a sample takes half of the brisk period, that timer skips beats and distorts shares.
 * Measuring holds up the recorder, so it waits until that timer has first lost samples.
 */
static void mind_short_tasks(CostLimits *limits, uint64_t now)
{
    struct short_tasks *tasks = &limits->short_tasks;
    short_tasks_judge(tasks, &limits->work, converter_totals(limits->converter),
                      limits->inheritance.brisk, now);
    if (tasks->had_setback && limits->inheritance.brisk && !limits->is_sample_priced &&
        limits->source->facts.world->is_live) {
        limits->is_sample_priced = true;
        if (pmu_unit_cost_of_a_sample(limits->plan) > PMU_BRISK_PERIOD_NS / 2)
            drop_brisk(limits);
    }
    short_tasks_act(tasks, limits->source, limits->inheritance.brisk, now);
}

void cost_limits_enforce(CostLimits *limits, uint64_t now)
{
    limit_stacks(limits, now);
    if (limits->inheritance.all)
        mind_short_tasks(limits, now);
    if (now < limits->window_start + WINDOW_NS)
        return;

    /* Samples miss the kernel or short tasks, so at least one CPU is taken to be busy. */
    uint64_t busy =
        MAX(limits->work.sampled_time - limits->window.sampled_time, now - limits->window_start);
    limit_switches(limits, now, busy);
    if (limits->inheritance.may_drop)
        limit_inheritance(limits, now, busy);
    limits->window = limits->work;
    limits->window_start = now;
}

static double count_restarts(const CostLimits *limits, uint64_t price)
{
    const struct kernel_work *from = &limits->last_window;
    const struct kernel_work *to = &limits->last_seen;
    double rate = (double)kernel_work_restarts(to, from, price) /
                  (double)MAX(to->sampled_time - from->sampled_time, WINDOW_NS / 10);
    return (double)kernel_work_restarts(&limits->work, &(struct kernel_work){0}, price) +
           rate * (double)(limits->work.sampled_time - to->sampled_time);
}

static struct meta_cost cost_at(const CostLimits *limits, struct pmu_unit_costs each,
                                double restarts, uint64_t cpu_time)
{
    const struct kernel_work *work = &limits->work;
    /* Only a task's own timers stop and start. */
    restarts *= limits->source->facts.inheritance.all > 0;
    return (struct meta_cost){
        cpu_time, work->samples * each.sample,
        (uint64_t)restarts * each.restart + work->switch_records * each.record +
            work->wake_records * each.wake + work->wait_stacks * each.wait_stack,
        limits->inherited * each.inheriting};
}

/* Measuring takes some milliseconds, so it is left out where even a slow machine would be fine. */
void cost_limits_write_cost(const CostLimits *limits, uint64_t now, uint64_t cpu_time)
{
    struct meta_cost most =
        cost_at(limits, pmu_unit_costs_at_most, count_restarts(limits, 0), cpu_time);
    struct pmu_unit_costs each;
    if (limits->source->facts.world->is_live && !limits->source->read_stops &&
        cpu_time >= 2 * WINDOW_NS && most.samples + most.switches + most.tasks > cpu_time / 20 &&
        pmu_unit_costs_measure(limits->plan, &each))
        meta_write(limits->writer, now,
                   &(struct meta){META_COST,
                                  .cost = cost_at(limits, each,
                                                  count_restarts(limits, each.restart), cpu_time)});
}
