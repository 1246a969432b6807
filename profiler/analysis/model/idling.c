#include "profiler/analysis/model/idling.h"

enum {
    STUCK_NS = 500 * MS,
    LEAST_BLOCKED_FOR_EACH_RUN = 50,
    LEAST_MEAN_WAIT_NS = 50 * MS,
    WAITS_AT_THE_START = 5,
};

bool *idling_threads(const Profile *profile)
{
    guint count = profile->tasks.threads->len;
    g_autofree uint64_t *held_up = g_new0(uint64_t, count);
    g_autofree uint64_t *waits = g_new0(uint64_t, count);
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        waits[stint->thread] += stint->state == ETL_THREAD_WAITING;
        if (stint->kind == WAIT_LOCK || stint->kind == WAIT_DISK || stint->kind == WAIT_FAULT)
            held_up[stint->thread] += span_length(stint_blocked(stint));
    }
    bool *is_idle = g_new(bool, count);
    for (guint i = 0; i < count; i++) {
        const struct profile_thread *thread = profile_thread(profile, i);
        is_idle[i] =
            thread->cpu_time != NO_TIME &&
            (thread->cpu_time + held_up[i]) * LEAST_BLOCKED_FOR_EACH_RUN < thread->wait_time &&
            waits[i] <= WAITS_AT_THE_START + thread->wait_time / LEAST_MEAN_WAIT_NS;
    }
    return is_idle;
}

bool idling_is_stuck(const Profile *profile, const struct stint *stint)
{
    return stint->unfinished && !stint->wake && stint->kind == WAIT_LOCK &&
           stint->evidence != EVIDENCE_ESTIMATED &&
           stint->ready - stint->left >= MIN(STUCK_NS, profile->extent.duration * 9 / 10);
}
