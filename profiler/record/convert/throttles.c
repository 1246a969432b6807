#include "profiler/record/convert/throttles.h"

struct throttles {
    size_t source_count;
    uint64_t *since;            /* by CPU and source; 0 while it is not throttled */
    struct meta_throttle *sums; /* by source */
};

Throttles *throttles_new(size_t cpu_limit, size_t source_count)
{
    Throttles *throttles = g_new(Throttles, 1);
    *throttles = (Throttles){source_count, g_new0(uint64_t, cpu_limit * source_count),
                             g_new0(struct meta_throttle, source_count)};
    return throttles;
}

void throttles_free(Throttles *throttles)
{
    g_free(throttles->since);
    g_free(throttles->sums);
    g_free(throttles);
}

void throttles_apply(Throttles *throttles, const struct task_event *event)
{
    uint64_t *since = &throttles->since[event->cpu * throttles->source_count + event->source];
    struct meta_throttle *sum = &throttles->sums[event->source];
    if (*since && event->kind == EVENT_UNTHROTTLE)
        sum->duration += event->time - MIN(*since, event->time);
    sum->count += event->kind == EVENT_THROTTLE;
    *since = event->kind == EVENT_THROTTLE ? event->time : 0;
}

void throttles_write(Throttles *throttles, EtlWriter *writer, uint64_t time)
{
    for (uint32_t source = 0; source < throttles->source_count; source++) {
        struct meta_throttle *sum = &throttles->sums[source];
        sum->source = meta_source_number(source);
        if (sum->count || sum->duration)
            meta_write(writer, time, &(struct meta){META_THROTTLE, .throttle = *sum});
        *sum = (struct meta_throttle){0};
    }
}
