#include "profiler/record/kernel_work.h"

#include <glib.h>

enum {
    GAP_STEP_NS = 300,
    /* Even where a restart is cheap, a switch with one takes longer. */
    SURE_HANDOVER_NS = 1200,
};

void kernel_work_take(struct kernel_work *work, const struct task_event *event)
{
    uint64_t *last_out = &work->last_out[event->cpu % G_N_ELEMENTS(work->last_out)];
    switch (event->kind) {
    case EVENT_SAMPLE:
        work->samples++;
        if (event->source == 0)
            work->sampled_time += event->sample.period ? event->sample.period : work->timer_period;
        break;
    case EVENT_SWITCH_OUT:
        work->switches++;
        work->switch_records++;
        *last_out = event->time;
        break;
    case EVENT_SWITCH_IN:
        work->switch_records++;
        work->gaps[MIN((event->time - *last_out) / GAP_STEP_NS, G_N_ELEMENTS(work->gaps) - 1)]++;
        break;
    case EVENT_BLOCK:
    case EVENT_WAKE:
    case EVENT_FAULT:
        ++*(event->sample.has_stacks ? &work->wait_stacks : &work->wake_records);
        break;
    case EVENT_FORK:
        work->forks++;
        break;
    default:
        break;
    }
}

uint64_t kernel_work_restarts(const struct kernel_work *work, const struct kernel_work *before,
                              uint64_t price)
{
    uint64_t switches = work->switches - before->switches;
    size_t too_short =
        MIN(MAX(price, SURE_HANDOVER_NS) / GAP_STEP_NS, G_N_ELEMENTS(work->gaps) - 1);
    for (size_t i = 0; i < too_short; i++)
        switches -= MIN(work->gaps[i] - before->gaps[i], switches);
    return switches;
}
