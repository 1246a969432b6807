/* Findings about what the recording has cost the program, and what was given up to limit that. */
#include "profiler/analysis/findings/finding_rules.h"

/* Above this, the profile is mostly of another program than the one that runs alone. */
#define TOLERATED_SLOWDOWN 0.5
#define LARGEST_SHARE 0.9
#define SHORTEST_JUDGED_NS (100 * MS)

/* The work for new tasks is the only part that samples can show, and they know it best. */
static struct meta_cost cost_of(const Profile *profile)
{
    struct meta_cost cost = profile->charges.cost;
    cost.cpu_time = cost.cpu_time ? cost.cpu_time : profile->account.cpu_time;
    double seen = share_of(profile->account.profiling_time, profile->account.total);
    cost.tasks = MAX(cost.tasks, (uint64_t)(MIN(seen, 1) * (double)cost.cpu_time));
    return cost;
}

static const char *main_cause(const Profile *profile, const struct meta_cost *cost,
                              const char **remedy)
{
    if (cost->tasks > MAX(cost->samples, cost->switches)) {
        *remedy =
            "Each new task gets its own events on every CPU. With root, -a and --cgroup avoid "
            "that.";
        return "starting and ending tasks";
    }
    if (cost->switches > cost->samples) {
        *remedy = profile->recording.waits
                      ? "For CPU time alone, record without --waits."
                      : "The timer stops and starts at each switch, as it does under perf. With "
                        "root, -a avoids that.";
        return "context switches";
    }
    *remedy = profile_source(profile, TIMER_SOURCE)->sampled.own
                  ? "Short tasks were sampled faster. --fixed-rate avoids that, and misses them."
                  : "Sample more slowly with -F.";
    return "taking samples";
}

static void assess_slowdown(const Profile *profile, Assessment *assessment)
{
    struct meta_cost cost = cost_of(profile);
    double time = (double)cost.samples + (double)cost.switches + (double)cost.tasks;
    if (cost.cpu_time < SHORTEST_JUDGED_NS)
        return;
    double share = MIN(time / (double)cost.cpu_time, LARGEST_SHARE);
    double slowdown = share / (1 - share);
    const char *remedy;
    const char *cause = main_cause(profile, &cost, &remedy);
    if (slowdown > TOLERATED_SHARE)
        assessment_add(assessment, "slowdown", share, remedy,
                       "Recording made the program use about %.0f %% more CPU time than it does "
                       "alone, mostly in %s. The times here include that.",
                       slowdown * 100, cause)
            ->severity = slowdown > TOLERATED_SLOWDOWN ? VERDICT_DEGRADED : VERDICT_GOOD;
}

static void assess_dropped(const Profile *profile, Assessment *assessment)
{
    const struct meta_dropped *dropped = &profile->extent.dropped;
    if (!dropped->inherited)
        return;
    bool lost_switches =
        profile->charges.switches_off_time != NO_TIME && !profile->charges.switch_rate;
    assessment_add(assessment, "detail-dropped", NO_SHARE,
                   "Totals are not affected. Events that you name with -e are always sampled.",
                   "Every thread needed %u events on these CPUs, which cost too much. So from %s "
                   "on, the default counters are counted but not sampled%s%s.",
                   dropped->inherited, readable_time(profile->extent.dropped_at).text,
                   lost_switches ? ", the CPU time of each thread is estimated from samples" : "",
                   dropped->brisk ? ", and short tasks are not sampled faster" : "");
}

void findings_of_cost(const Profile *profile, Assessment *assessment)
{
    assess_slowdown(profile, assessment);
    assess_dropped(profile, assessment);
}
