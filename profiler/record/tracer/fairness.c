#include "profiler/record/tracer/fairness.h"

#include "base/time_units.h"

enum {
    MOST_OWED_WHILE_CHOOSY = 16, /* periods */
    SYSTEM_TIME_STEP_NS = 10 * MS,
};

bool fairness_is_starved(const struct traced_thread *thread, uint64_t period)
{
    return weights_owed(&thread->weights, thread->cpu_time) > MOST_OWED_WHILE_CHOOSY * period;
}

/*
 * Where we must share a CPU, the scheduler often lets us in only at the thread's next system call.
 * That looks just like a call that has held us up, so the kernel's own estimate sets the limit.
 */
static bool has_room_for_calls(const struct traced_thread *thread)
{
    uint64_t estimate = thread->state.system_time;
    return thread->time_in_calls < estimate + estimate / 10 + SYSTEM_TIME_STEP_NS;
}

bool fairness_is_possible(const struct traced_thread *thread, enum encounter encounter,
                          uint64_t period)
{
    return encounter != ENCOUNTER_DISPLACED_LATE || has_room_for_calls(thread) ||
           fairness_is_starved(thread, period);
}

bool fairness_holds(const struct traced_thread *thread, bool is_in_call, uint64_t period)
{
    const struct hold *hold = &thread->hold;
    if (hold->encounter == ENCOUNTER_AGAIN || fairness_is_starved(thread, period))
        return true;
    /* One that had to be put on a CPU to stop was not running, and stands where it waited. */
    if (hold->encounter == ENCOUNTER_ELSEWHERE)
        return hold->arrivals == thread->charge.arrivals;
    return is_in_call ? has_room_for_calls(thread) : hold->encounter == ENCOUNTER_DISPLACED;
}
