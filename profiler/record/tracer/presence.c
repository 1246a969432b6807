#include "profiler/record/tracer/presence.h"

/*
 * A thread on a CPU has arrived once more than it has left. The kernel misses an arrival now and
 * then, so the surplus is learnt. In this order of reading, it can only seem too large.
 */
enum presence_verdict presence_look(struct presence *presence, struct task_files *files,
                                    struct task_state *state, struct task_charge *charge)
{
    struct task_schedule schedule;
    bool is_told = task_files_read_schedule(files, &schedule);
    if ((state && !task_files_read_state(files, state)) || !task_files_read_charge(files, charge))
        return PRESENCE_OFF_CPU;
    if (!is_told)
        return PRESENCE_UNKNOWN;

    int64_t surplus = (int64_t)(charge->arrivals - schedule.switches);
    bool has_stayed =
        schedule.switches == presence->switches && charge->cpu_time > presence->cpu_time;
    *presence = (struct presence){schedule.switches, charge->cpu_time,
                                  has_stayed ? surplus - 1 : MIN(presence->surplus, surplus)};
    return surplus > presence->surplus ? PRESENCE_ON_CPU : PRESENCE_OFF_CPU;
}
