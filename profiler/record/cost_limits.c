#include "profiler/record/cost_limits.h"

#include "base/time_units.h"

enum {
    /* A switch record costs the command 1.2 us, so this rate slows it by 2.4 %. */
    MAX_SWITCHES_PER_SECOND = 20000,
    SWITCH_WINDOW_NS = 250 * MS,
    NS_FOR_EACH_STACK = 250000,
    BURST_NS = SECOND, /* a program that was quiet may use up this much at once */
    SHORTEST_REST_NS = 5 * MS,
    /* Switching visits every thread on every CPU. It may take one part in this many of the time. */
    SWITCHING_COST_LIMIT = 100,
};

void cost_limits_take(struct cost_limits *limits, const struct task_event *event)
{
    limits->switches += event->kind == EVENT_SWITCH_OUT;
    if (event->kind == EVENT_BLOCK || (event->kind == EVENT_WAKE && event->sample.has_stacks))
        limits->paid_until =
            MAX(limits->paid_until, event->time - MIN(event->time, BURST_NS)) + NS_FOR_EACH_STACK;
}

static void limit_switches(struct cost_limits *limits, EventSource *source, Converter *converter,
                           uint64_t now)
{
    if (!limits->window_start || now - limits->window_start < SWITCH_WINDOW_NS)
        return;
    uint64_t rate = limits->switches * SECOND / (now - limits->window_start);
    limits->switches = 0;
    limits->window_start = now;
    if (rate <= MAX_SWITCHES_PER_SECOND)
        return;
    source->request(source, EVENT_SOURCE_STOP_SWITCHES);
    converter_stop_timing(converter, now, (uint32_t)rate);
    limits->window_start = 0;
}

static void limit_stacks(struct cost_limits *limits, EventSource *source, uint64_t now)
{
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

void cost_limits_enforce(struct cost_limits *limits, EventSource *source, Converter *converter,
                         uint64_t now)
{
    limit_switches(limits, source, converter, now);
    limit_stacks(limits, source, now);
}
