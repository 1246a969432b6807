#include "profiler/record/tracer/activities.h"

#include "base/time_units.h"

/* A thread that left our CPU longer than this before we came has made room for somebody else. */
#define LONGEST_SWITCH_NS (30 * MICROSECOND)

struct contender {
    struct traced_thread *thread;
    uint64_t last_run; /* 0 until it is needed */
};

static uint64_t last_run_of(struct contender *contender)
{
    if (!contender->last_run)
        contender->last_run = task_files_read_last_run(&contender->thread->files);
    return contender->last_run;
}

static uint64_t owed_to(const struct contender *contender)
{
    return weights_owed(&contender->thread->weights, contender->thread->cpu_time);
}

static bool beats(struct contender *one, struct contender *other)
{
    return last_run_of(one) != last_run_of(other) ? one->last_run > other->last_run
                                                  : owed_to(one) > owed_to(other);
}

static void enter(GArray *winners, struct traced_thread *thread)
{
    if (thread->state.cpu >= winners->len)
        g_array_set_size(winners, thread->state.cpu + 1);
    struct contender *winner = &g_array_index(winners, struct contender, thread->state.cpu);
    struct contender contender = {thread};
    if (!winner->thread || beats(&contender, winner))
        *winner = contender;
}

/* The CPU may be another program's, or still waking up. */
static bool has_lost_to_others(struct traced_thread *thread)
{
    return presence_look(&thread->presence, &thread->files, NULL, &(struct task_charge){0}) ==
           PRESENCE_OFF_CPU;
}

struct traced_thread *activities_judge(Census *census, uint32_t own_cpu, uint64_t woken_at)
{
    g_autoptr(GArray) winners = g_array_new(false, true, sizeof(struct contender)); /* by CPU */
    g_array_set_size(winners, own_cpu + 1);
    for (guint i = 0; i < census->threads->len; i++) {
        struct traced_thread *thread = census->threads->pdata[i];
        bool is_ours = thread->state.letter == 't' && thread->hold.phase != HOLD_NONE;
        bool may_run = thread->activity == ACTIVITY_RUNNING ||
                       memcmp(&thread->charge, &thread->judged_charge, sizeof(thread->charge)) != 0;
        thread->judged_charge = thread->charge;
        thread->activity = thread->state.letter == 'R' ? ACTIVITY_QUEUED
                           : is_ours                   ? ACTIVITY_RUNNING
                                                       : ACTIVITY_BLOCKED;
        if (thread->activity == ACTIVITY_QUEUED && may_run)
            enter(winners, thread);
    }

    struct contender *here = &g_array_index(winners, struct contender, own_cpu);
    if (here->thread && last_run_of(here) + LONGEST_SWITCH_NS < woken_at)
        here->thread = NULL;
    for (guint cpu = 0; cpu < winners->len; cpu++) {
        struct traced_thread *winner = g_array_index(winners, struct contender, cpu).thread;
        if (winner && !(census->has_waits && cpu != own_cpu && has_lost_to_others(winner)))
            winner->activity = ACTIVITY_RUNNING;
    }
    return here->thread;
}
