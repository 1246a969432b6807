#include "profiler/analysis/load/from_windows/windows_trace.h"

#include "base/time_units.h"

#define DEFAULT_PERIOD_NS MS

bool windows_trace_shows_activity(uint16_t hook)
{
    enum {
        GROUP_DISK = 0x01,
        GROUP_TCP = 0x06,
        GROUP_UDP = 0x08,
    };
    static const uint16_t hooks[] = {
        ETL_HOOK_SWITCH,        ETL_HOOK_READY,       ETL_HOOK_HARD_FAULT,
        ETL_HOOK_PROCESS_START, ETL_HOOK_PROCESS_END, ETL_HOOK_THREAD_START,
        ETL_HOOK_THREAD_END,    ETL_HOOK_IMAGE_LOAD,  ETL_HOOK_IMAGE_UNLOAD};
    for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++)
        if (hook == hooks[i])
            return true;
    return hook >> 8 == GROUP_DISK || hook >> 8 == GROUP_TCP || hook >> 8 == GROUP_UDP;
}

void windows_trace_finish(Profile *profile)
{
    struct source *timer = profile_source(profile, TIMER_SOURCE);
    for (guint i = 0; !timer->period && i < profile->sampling.samples->len; i++)
        if (profile_sample(profile, i)->source == TIMER_SOURCE)
            timer->period = DEFAULT_PERIOD_NS;
    profile->sampling.losses.records = profile->file.header.events_lost;
    profile->file.finished = profile->file.header.end_time != 0 &&
                             profile->file.damage.buffers > 1 &&
                             profile->file.damage.buffers >= profile->file.header.buffers_written;
    /* The rundown is written after the trace's end. */
    if (profile->file.finished && profile->file.header.end_time > profile->file.header.start_time)
        profile->extent.duration =
            (profile->file.header.end_time - profile->file.header.start_time) * 100;
}
