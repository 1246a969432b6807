#include "profiler/analysis/metrics.h"

const char *metric_name(enum metric_id id)
{
    static const char *const names[METRIC_COUNT] = {
        "elapsed_s", "cpu_time_s",      "cycles",      "ref_cycles",      "instructions",
        "cpi",       "frequency_ratio", "wait_time_s", "inactive_time_s", "spin_time_s"};
    return names[id];
}

static struct metric seconds(uint64_t nanoseconds, const char *source)
{
    return (struct metric){true, (double)nanoseconds / 1e9, source};
}

static struct metric unknown(const char *reason)
{
    return (struct metric){.why = reason};
}

static struct metric cpu_time(const Profile *profile)
{
    const struct charges *charges = &profile->charges;
    uint64_t time = profile->account.cpu_time;
    if (charges->task_clock != NO_TIME)
        return seconds(time, charges->untimed_samples
                                 ? "task clock, and timer samples after its last reading"
                                 : "task clock");
    return time ? seconds(time, "timer samples")
                : unknown("the trace has neither a task clock reading nor timer samples");
}

struct metrics metrics_compute(const Profile *profile)
{
    struct metrics metrics;
    for (enum metric_id id = METRIC_CYCLES; id <= METRIC_FREQUENCY_RATIO; id++)
        metrics.of[id] = unknown("no hardware counter was recorded");
    for (enum metric_id id = METRIC_WAIT_TIME; id <= METRIC_SPIN_TIME; id++)
        metrics.of[id] = unknown("waits were not recorded");

    metrics.of[METRIC_ELAPSED] = seconds(
        profile->duration,
        profile->finished ? "the trace's clock" : "the trace's clock, as far as it was written");
    metrics.of[METRIC_CPU_TIME] = cpu_time(profile);
    return metrics;
}
