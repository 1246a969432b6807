#include "profiler/analysis/model/metrics.h"

#include <math.h>

#include "base/readable.h"
#include "base/time_units.h"
#include "profiler/analysis/model/counter_totals.h"
#include "profiler/analysis/model/series.h"
#include "profiler/analysis/model/slot_shares.h"

const char *metric_name(enum metric_id id)
{
    static const char *const names[METRIC_COUNT] = {
        "elapsed_s",       "cpu_time_s",     "cycles",
        "ref_cycles",      "instructions",   "cpi",
        "frequency_ratio", "frequency_ghz",  "wait_time_s",
        "inactive_time_s", "spin_time_s",    "major_faults",
        "minor_faults",    "stolen_time_s",  "retiring",
        "bad_speculation", "frontend_bound", "backend_bound",
        "max_rss_bytes"};
    return names[id];
}

static G_GNUC_PRINTF(3, 4) struct metric metric(bool known, double value, const char *format, ...)
{
    struct metric result = {known, value, -1, ""};
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(result.why, sizeof(result.why), format, arguments);
    va_end(arguments);
    return result;
}

#define KNOWN(value, ...) metric(true, value, __VA_ARGS__)
#define UNKNOWN(...) metric(false, 0, __VA_ARGS__)

static struct metric off_by(double share, struct metric figure)
{
    figure.margin = share > 0 ? share * figure.value : -1;
    return figure;
}

static const char *clock_name(const Profile *profile)
{
    if (!profile->tells.cpu_time)
        return "context switches";
    if (profile->recording.by_ptrace)
        return "the scheduler's account";
    if (profile->account.gaps[GAP_HIDDEN])
        return "task clock, and resource usage where the kernel stopped that";
    return profile->recording.system_wide ? "time not idle, by /proc/stat" : "task clock";
}

static struct metric sampled_cpu_time(const Profile *profile)
{
    double seconds = time_in_seconds(profile->account.cpu_time);
    if (profile->charges.task_clock != NO_TIME)
        return KNOWN(seconds, "%s%s%s", clock_name(profile),
                     profile->account.gaps[GAP_STOLEN] ? ", less stolen time" : "",
                     profile_timer_time(profile, profile->charges.untimed)
                         ? ", and timer samples after its last reading"
                         : "");
    if (seconds == 0)
        return UNKNOWN(
            "%s",
            profile->origin.recorder
                ? "perf recorded neither switches nor a clock event that covers all its samples"
                : "the trace has neither a task clock reading nor timer samples");
    uint64_t idle = 0;
    for (guint i = 1; profile->origin.recorder && i < profile->tasks.threads->len; i++)
        if (profile_thread(profile, i)->tid == 0)
            idle += profile_timer_time(profile, profile_thread(profile, i)->sampled);
    return KNOWN(seconds - time_in_seconds(idle), "timer samples%s",
                 idle ? ", less idle ones" : "");
}

static struct metric stolen_time(const Profile *profile, const struct run *run)
{
    const char *reason = profile->account.why_steal_is_unknown;
    if (reason)
        return UNKNOWN("%s", reason);
    if (profile->recording.counting_only && run)
        return KNOWN(
            time_in_seconds(run->stolen_time),
            "task clock above the resource usage, as far as the machine's steal time explains it");
    return KNOWN(time_in_seconds(profile->account.gaps[GAP_STOLEN]),
                 "time without samples, as far as the machine's steal time explains it");
}

static struct metric peak_memory(const Profile *profile, const struct run *run)
{
    if (run && run->peak_memory.is_bound)
        return KNOWN((double)run->peak_memory.bytes,
                     "an upper bound: the kernel's figure includes the start from truecycle");
    if (run && run->peak_memory.bytes)
        return KNOWN((double)run->peak_memory.bytes, "the largest process%s",
                     profile->recording.attached ? ", since it started" : "");
    return UNKNOWN("%s", profile->recording.attached
                             ? "it takes a command, or processes that are still there at the end"
                             : "it was not recorded");
}

/* A role's counter in one run. */
struct input {
    const char *role;
    int index;
    const struct counter *counter; /* NULL if the plan has none */
    struct count count;
};

static struct input input_of(const Profile *profile, const struct run *run, enum pmu_role role)
{
    struct input input = {pmu_role_name(role),
                          run ? counter_with_role(profile, role) : -1,
                          NULL,
                          {.reason = "it was not recorded"}};
    if (input.index >= 0) {
        input.counter = profile_counter(profile, (size_t)input.index);
        input.count = counter_total_on_all_cores(profile, run, (size_t)input.index);
    }
    return input;
}

static struct metric lacking(const struct input *input)
{
    return UNKNOWN("no %s: %s", input->role, input->count.reason);
}

static struct metric total(const Profile *profile, const struct input *input)
{
    if (!input->count.known)
        return UNKNOWN("%s", input->count.reason);
    g_autofree char *scaling =
        input->count.scaled ? g_strdup_printf(", scaled from %s of the time",
                                              readable_share(input->count.coverage).text)
                            : g_strdup(profile->tells.no_readings ? ", as summed periods" : "");
    return off_by(input->count.margin,
                  KNOWN(input->count.value, "%s%s%s, %s%s",
                        profile->recording.simulated ? "simulated " : "",
                        input->counter->about.name,
                        input->counter->about.one_core_type ? " and the other types of core" : "",
                        counter_scope(input->counter), scaling));
}

static struct metric quotient(const Profile *profile, const struct input *over,
                              const struct input *under)
{
    if (!over->count.known || !under->count.known)
        return lacking(over->count.known ? under : over);
    if (counter_scope(over->counter) != counter_scope(under->counter))
        return UNKNOWN("%s are %s, but %s are %s", over->role, counter_scope(over->counter),
                       under->role, counter_scope(under->counter));

    double coverage = MIN(over->count.coverage, under->count.coverage);
    g_autofree char *scaling =
        over->count.scaled || under->count.scaled
            ? g_strdup_printf(", over %s of the time", readable_share(coverage).text)
            : g_strdup("");
    return off_by(hypot(over->count.margin, under->count.margin),
                  KNOWN(over->count.value / under->count.value, "%s%s / %s%s%s",
                        profile->recording.simulated ? "simulated " : "", over->role, under->role,
                        over->counter->about.kernel ? "" : ", user space only", scaling));
}

static struct metric frequency(const Profile *profile, const struct run *run,
                               const struct input *cycles)
{
    if (!cycles->count.known)
        return lacking(cycles);
    if (!profile->tells.cpu_time)
        return UNKNOWN("the file does not tell for how long the cycles were counted");
    uint64_t time = counter_scope_time(profile, run, cycles->counter);
    if (time == NO_TIME || time == 0)
        return UNKNOWN("cycles are %s, and the time spent there is not known well enough",
                       counter_scope(cycles->counter));
    return KNOWN(cycles->count.value / (double)time, "%scycles / %s%s",
                 profile->recording.simulated ? "simulated " : "",
                 cycles->counter->about.kernel ? "CPU time" : "user time",
                 profile->account.gaps[GAP_STOLEN] ? " with the stolen time" : "");
}

/*
 * Where the CPU has no usable reference cycles, the clock stands in for them. Where it has them and
 * they fail, the PMU is in doubt, and nothing stands in.
 */
static struct metric frequency_ratio(const Profile *profile, const struct run *run,
                                     const struct input *cycles, const struct input *reference)
{
    bool wrong_rate =
        reference->counter && counter_has_wrong_rate(profile, run, (size_t)reference->index);
    if (reference->counter && !*reference->counter->about.problem && !wrong_rate)
        return quotient(profile, cycles, reference);

    struct metric gigahertz = frequency(profile, run, cycles);
    const char *why = wrong_rate ? "ref-cycles have the wrong rate" : "there are no ref-cycles";
    if (!gigahertz.known)
        return gigahertz;
    if (profile->machine.nominal_hz == 0)
        return UNKNOWN("%s, and the nominal clock rate is unknown", why);
    return KNOWN(gigahertz.value * 1e9 / (double)profile->machine.nominal_hz,
                 "%s / the nominal rate, since %s", gigahertz.why, why);
}

static void add_waits(const Profile *profile, struct metrics *metrics)
{
    for (enum metric_id id = METRIC_WAIT_TIME; id <= METRIC_INACTIVE_TIME; id++)
        metrics->of[id] = UNKNOWN("waits were not recorded");
    if (profile->tells.waits) {
        metrics->of[METRIC_WAIT_TIME] =
            KNOWN(time_in_seconds(profile->waiting.wait_time), "switches%s",
                  profile->tells.wakers ? " and the wake-ups that were seen"
                                        : "; includes the delay after each wake-up");
        metrics->of[METRIC_INACTIVE_TIME] = KNOWN(
            time_in_seconds(profile->waiting.inactive_time), "switches%s",
            profile->tells.wakers ? " and the wake-ups that were seen" : "; after preemption only");
    }
    if (!profile->tells.names)
        metrics->of[METRIC_SPIN_TIME] = UNKNOWN("the trace does not say which code spins");
    else if (profile_source(profile, TIMER_SOURCE)->samples == 0)
        metrics->of[METRIC_SPIN_TIME] = UNKNOWN("there are no timer samples");
    else
        metrics->of[METRIC_SPIN_TIME] =
            KNOWN(time_in_seconds(profile->account.spin_time), "timer samples in spin loops");
}

static void add_faults(const Profile *profile, struct metrics *metrics)
{
    const char *scope = profile->tells.kernel ? "" : ", user space only";
    metrics->of[METRIC_MAJOR_FAULTS] = metrics->of[METRIC_MINOR_FAULTS] =
        UNKNOWN("faults were not recorded");
    if (profile->recording.faults) {
        metrics->of[METRIC_MAJOR_FAULTS] =
            KNOWN((double)profile->paging.fault_totals.major, "the kernel's count%s", scope);
        metrics->of[METRIC_MINOR_FAULTS] =
            KNOWN((double)profile->paging.fault_totals.minor, "the kernel's count%s", scope);
    } else if (profile->tells.faults) {
        metrics->of[METRIC_MAJOR_FAULTS] = KNOWN(profile->paging.faults->len, "HardFault records");
    }
}

static void add_slot_shares(const Profile *profile, const struct run *run, struct metrics *metrics)
{
    struct slot_shares shares = slot_shares_of(profile, run);
    for (size_t i = 0; i < SLOT_SHARE_COUNT; i++) {
        struct metric *share = &metrics->of[METRIC_RETIRING + i];
        *share = shares.reason ? UNKNOWN("%s", shares.reason)
                               : KNOWN(shares.of[i], "share of the slots, %s%s", shares.scope,
                                       shares.scaled ? ", from scaled counts" : "");
        share->margin = share->known && shares.scaled ? shares.margins[i] : -1;
    }
}

size_t metrics_run_count(const Profile *profile)
{
    return MAX(profile->counting.runs->len, 1);
}

struct metrics metrics_of_run(const Profile *profile, size_t run_index)
{
    const struct run *run = profile->counting.runs->len ? profile_run(profile, run_index) : NULL;
    struct input cycles = input_of(profile, run, PMU_ROLE_CYCLES);
    struct input reference = input_of(profile, run, PMU_ROLE_REF_CYCLES);
    struct input instructions = input_of(profile, run, PMU_ROLE_INSTRUCTIONS);
    struct metrics metrics;

    if (profile->recording.counting_only && run) {
        metrics.of[METRIC_ELAPSED] =
            KNOWN(time_in_seconds(run->end - run->start), "monotonic clock");
        metrics.of[METRIC_CPU_TIME] = KNOWN(
            time_in_seconds(run->cpu_time + run->hidden_time - run->stolen_time), "%s%s",
            clock_name(profile), profile->account.gaps[GAP_STOLEN] ? ", less stolen time" : "");
    } else {
        metrics.of[METRIC_ELAPSED] =
            KNOWN(time_in_seconds(profile->extent.duration), "the trace's clock%s",
                  profile->file.finished ? "" : ", as far as it was written");
        metrics.of[METRIC_CPU_TIME] = sampled_cpu_time(profile);
    }
    if (profile->recording.counting_only && !profile->tells.cpu_time)
        metrics.of[METRIC_CPU_TIME] =
            UNKNOWN("perf counted on whole CPUs, also while they were idle");
    if (profile->tells.no_times)
        metrics.of[METRIC_ELAPSED] = UNKNOWN("perf recorded no times");
    metrics.of[METRIC_CYCLES] = total(profile, &cycles);
    metrics.of[METRIC_REF_CYCLES] = total(profile, &reference);
    metrics.of[METRIC_INSTRUCTIONS] = total(profile, &instructions);
    metrics.of[METRIC_CPI] = quotient(profile, &cycles, &instructions);
    metrics.of[METRIC_FREQUENCY_RATIO] = frequency_ratio(profile, run, &cycles, &reference);
    metrics.of[METRIC_FREQUENCY] = frequency(profile, run, &cycles);
    metrics.of[METRIC_STOLEN_TIME] = stolen_time(profile, run);
    metrics.of[METRIC_PEAK_MEMORY] = peak_memory(profile, run);
    add_waits(profile, &metrics);
    add_faults(profile, &metrics);
    add_slot_shares(profile, run, &metrics);
    return metrics;
}

struct metrics metrics_compute(const Profile *profile)
{
    struct metrics mean = metrics_of_run(profile, 0);
    struct series series[METRIC_COUNT] = {0};
    for (size_t run = 0; run < metrics_run_count(profile); run++) {
        struct metrics metrics = metrics_of_run(profile, run);
        for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
            series_add(&series[id], metrics.of[id].value);
            if (mean.of[id].known && !metrics.of[id].known)
                mean.of[id] = metrics.of[id];
        }
    }
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        mean.of[id].value = series[id].mean;
        if (series[id].count > 1)
            mean.of[id].margin = mean.of[id].known ? series_margin(&series[id]) : -1;
    }
    return mean;
}
