#include "profiler/record/kernel_work.h"

#include <glib.h>

/* Stopping one timer and starting another, or a visit to the idle task, takes longer. */
#define LONGEST_HANDOVER_NS 1200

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
        work->handovers += event->time - *last_out < LONGEST_HANDOVER_NS;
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
