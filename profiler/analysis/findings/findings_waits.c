/* Findings about waiting: busy or blocked, and what is not known of it. */
#include "base/readable.h"
#include "base/time_units.h"
#include "profiler/analysis/findings/finding_rules.h"
#include "profiler/analysis/model/idling.h"
#include "profiler/analysis/model/spinning.h"

#define NOTABLE_SHARE 0.01

static const struct function *worst_spinner(const Profile *profile)
{
    g_autofree bool *spins = spinning_stacks(profile);
    g_autofree uint64_t *samples = g_new0(uint64_t, profile->code.functions->len);
    uint32_t worst = 0;
    for (guint i = 0; i < profile->sampling.samples->len; i++) {
        uint32_t stack = profile_sample(profile, i)->stack;
        uint32_t function = profile_leaf(profile, stack)->function;
        if (spins[stack] && ++samples[function] > samples[worst])
            worst = function;
    }
    return profile_function(profile, worst);
}

static void assess_spinning(const Profile *profile, Assessment *assessment)
{
    double share = share_of(profile->account.spin_time, profile->account.total);
    if (share < NOTABLE_SHARE ||
        profile->account.spin_time < 5 * profile_source(profile, TIMER_SOURCE)->period)
        return;
    const struct function *worst = worst_spinner(profile);
    bool is_openmp = strstr(profile_module(profile, worst->module)->name, "omp");
    assessment_add(
        assessment, "spinning", share,
        is_openmp ? "Threads wait for the slowest at a barrier. Balance the work, as with "
                    "schedule(dynamic); OMP_WAIT_POLICY=passive makes them sleep instead."
                  : "`report --view callers --function NAME` shows who spins. Hold the "
                    "lock for less long, or let its waiters sleep.",
        "%s of the CPU time (%s) is busy-waiting and not work, most of it in %s.",
        readable_share(share).text, readable_time(profile->account.spin_time).text, worst->name);
}

static void assess_wakers(const Profile *profile, Assessment *assessment)
{
    const char *remedy = "Run `sudo mount -t tracefs tracefs /sys/kernel/tracing`, and record with "
                         "sudo, outside any container.";
    if (profile->recording.by_ptrace)
        remedy = "That takes perf_event, and root.";
    if (!profile->tells.wakers)
        assessment_add(assessment, "no-wakers", NO_SHARE,
                       profile->tells.system == SYSTEM_LINUX
                           ? remedy
                           : "Record with the ReadyThread keyword too.",
                       "Wake-ups were not recorded%s%s. So nobody is named as holding a thread up, "
                       "and blocked time includes the delay until a woken thread gets a CPU.",
                       profile->tells.system == SYSTEM_LINUX ? ", as " : "",
                       profile->tells.system == SYSTEM_LINUX ? profile->recording.no_wakers : "");
}

static void assess_evidence(const Profile *profile, Assessment *assessment)
{
    uint64_t time[EVIDENCE_ESTIMATED + 1] = {0};
    uint64_t count[EVIDENCE_ESTIMATED + 1] = {0};
    uint64_t waits = 0;
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        time[stint->evidence] += span_length(stint_blocked(stint));
        count[stint->evidence] += stint->state == ETL_THREAD_WAITING;
        waits += stint->state == ETL_THREAD_WAITING;
    }
    double estimated = share_of(time[EVIDENCE_ESTIMATED], profile->waiting.wait_time);
    double unseen = share_of(time[EVIDENCE_NONE], profile->waiting.wait_time);
    if (profile->recording.by_ptrace)
        assessment_add(assessment, "waits-sampled", estimated,
                       "For exact times and counts, allow perf_event.",
                       "Waits are sampled, like the CPU time. Their sums are estimates, and their "
                       "counts and lengths are only of the %s that were seen.",
                       readable_count(waits).text);
    else if (!profile->tells.kernel && !profile->origin.recorder)
        assessment_add(
            assessment, "waits-sampled", estimated,
            "For the stack of every wait, run `sudo sysctl kernel.perf_event_paranoid=1`, "
            "or record with sudo.",
            "Times are exact, but stacks and locks are sampled from /proc: %s of %s waits "
            "were seen. For %s of the blocked time they are estimated from those.",
            readable_count(count[EVIDENCE_SAMPLED]).text, readable_count(waits).text,
            readable_share(estimated).text);
    else if (count[EVIDENCE_ESTIMATED] > 0 && !profile->origin.recorder)
        assessment_add(
            assessment, "waits-thinned", estimated,
            "Totals are exact. The split among stacks and locks is an estimate from a fair sample.",
            "To keep up with %s switches a second, the recorder took the stacks of %s of %s waits. "
            "For %s of the blocked time they are estimated from those.",
            readable_count(
                (uint64_t)(share_of(profile->waiting.stints->len, profile->extent.duration) * 1e9))
                .text,
            readable_count(count[EVIDENCE_KERNEL] + count[EVIDENCE_SAMPLED]).text,
            readable_count(waits).text, readable_share(estimated).text);
    if (unseen >= TOLERATED_SHARE)
        assessment_add(
            assessment, "waits-unseen", unseen,
            "A thread's stack is read from /proc only by someone who may ptrace it, and only if it "
            "stays blocked long enough. Kernel threads have none. Record with sudo.",
            "%s of the blocked time has no stack, and shows as [wait not sampled].",
            readable_share(unseen).text);
}

static void assess_stuck_threads(const Profile *profile, Assessment *assessment)
{
    unsigned stuck = 0;
    uint64_t since = NO_TIME;
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        if (idling_is_stuck(profile, stint)) {
            stuck++;
            since = MIN(since, stint->left);
        }
    }
    if (stuck == 0)
        return;
    struct finding *finding = assessment_add(
        assessment, "still-blocked", NO_SHARE,
        "This may be a deadlock. `report --view locks` has the stacks.",
        "%u thread%s still waiting for a lock when the recording or the process ended, "
        "the first for %s.",
        stuck, stuck == 1 ? " was" : "s were", readable_time(profile->extent.end - since).text);
    finding->from = since;
    finding->until = profile->extent.end;
}

/* Where threads hardly ran, the waits are what the trace is about. */
static void excuse_idleness(const Profile *profile, Assessment *assessment)
{
    static const char *const codes[] = {"no-samples",      "short-processes", "time-unexplained",
                                        "user-space-only", "symbols-missing", NULL};
    /* Threads that wait for workers which were not recorded do not show an idle program. */
    uint64_t unrecorded = profile->extent.left_out.time + profile->account.gaps[GAP_HIDDEN];
    if (share_of(profile->account.total, profile->waiting.wait_time) > TOLERATED_SHARE ||
        !profile->waiting.wait_time || unrecorded > profile->extent.duration / 20)
        return;
    for (guint i = 0; i < assessment->findings->len; i++) {
        struct finding *finding = assessment->findings->pdata[i];
        if (g_strv_contains(codes, finding->code))
            finding->severity = VERDICT_GOOD;
    }
}

void findings_of_waits(const Profile *profile, Assessment *assessment)
{
    assess_spinning(profile, assessment);
    if (profile->waiting.has_compact_switches)
        assessment_add(assessment, "compact-switches", NO_SHARE,
                       "Record with the CSwitch keyword in place of CompactCSwitch.",
                       "The trace holds its switches in the compact form, which is not read.");
    if (profile->paging.fault_totals.major >
        profile->paging.faults->len + profile->paging.faults->len / 100)
        assessment_add(assessment, "faults-thinned", NO_SHARE,
                       "The total is right; the counts by file and stack are too low.",
                       "Only %s of %s major faults found room in the ring.",
                       readable_count(profile->paging.faults->len).text,
                       readable_count(profile->paging.fault_totals.major).text);
    if (!profile->tells.waits)
        return;
    assess_stuck_threads(profile, assessment);
    assess_wakers(profile, assessment);
    if (profile->tells.system == SYSTEM_LINUX)
        assess_evidence(profile, assessment);
    excuse_idleness(profile, assessment);
}
