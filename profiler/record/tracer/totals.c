#include "profiler/record/tracer/totals.h"

#include <unistd.h>

struct totals totals_new(bool has_command)
{
    return (struct totals){family_new(), .has_command = has_command};
}

/* The command and all its orphans are our children. */
static struct family_usage read_family(struct totals *totals, uint64_t *reaped_switches)
{
    struct rusage reaped;
    getrusage(RUSAGE_CHILDREN, &reaped);
    *reaped_switches = (uint64_t)(reaped.ru_nvcsw + reaped.ru_nivcsw);
    if (totals->has_command)
        family_settle(totals->family, (uint32_t)getpid(), family_usage_of(&reaped));
    return family_read(totals->family);
}

void totals_restart(struct totals *totals)
{
    totals->base = read_family(totals, &(uint64_t){0});
    totals->seen_time = totals->seen_switches = 0;
    totals->now = (struct tracer_totals){0};
}

static uint64_t growth(uint64_t now, uint64_t before)
{
    return now - MIN(before, now);
}

static void hide(struct tracer_totals *now, struct traced_thread *thread, enum hidden_cause cause,
                 uint64_t time)
{
    now->hidden_time += time;
    now->hidden_processes += thread->process->hidden_time == 0;
    /* The one that is named is the one that has run most. */
    thread->process->hidden_time += time;
    if (thread->process->hidden_time <= now->most_hidden_time)
        return;
    now->most_hidden_time = thread->process->hidden_time;
    now->hidden_cause = cause;
    g_strlcpy(now->hidden_name, thread->state.name, sizeof(now->hidden_name));
}

bool totals_charge(struct totals *totals, struct traced_thread *thread, struct task_charge charge,
                   bool is_sampling)
{
    uint64_t time = growth(charge.cpu_time, thread->charge.cpu_time);
    totals->seen_time += time;
    totals->seen_switches += growth(charge.arrivals, thread->charge.arrivals);
    thread->charge = charge;

    enum hidden_cause cause = traced_obstacle(thread->process);
    cause = cause == HIDDEN_NOT ? thread->refusal : cause;
    if (time > 0 && is_sampling && cause != HIDDEN_NOT) {
        hide(&totals->now, thread, cause, time);
        return false;
    }
    thread->cpu_time += time;
    return time > 0;
}

void totals_read(struct totals *totals)
{
    struct tracer_totals *now = &totals->now;
    uint64_t reaped_switches;
    struct family_usage usage = read_family(totals, &reaped_switches);
    uint64_t charged = totals->has_left_out ? 0 : growth(usage.cpu_time, totals->base.cpu_time);
    now->cpu_time = MAX(now->cpu_time, MAX(charged, totals->seen_time) - now->hidden_time);
    now->cpu_time_before = totals->base.cpu_time;
    now->minor_faults =
        MAX(now->minor_faults, growth(usage.minor_faults, totals->base.minor_faults));
    now->major_faults =
        MAX(now->major_faults, growth(usage.major_faults, totals->base.major_faults));
    now->switches = MAX(totals->seen_switches, reaped_switches);
}
