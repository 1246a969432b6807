#include "profiler/analysis/load/derive/time_balance.h"

#include "base/bisect.h"
#include "base/readable.h"
#include "base/time_units.h"

enum {
    /* A thread's last, partial period is never sampled. Beyond this many it does not matter. */
    SHORT_TASK_PERIODS = 20,
    /* Samples by ptrace come at random, and may lag behind the CPU time. */
    PERIODS_LEFT_BY_PTRACE = 4,
};

static const char *const gap_names[GAP_KIND_COUNT] = {
    [GAP_SHORT_TASKS] = "[short processes]",  [GAP_LOST] = "[samples lost]",
    [GAP_THROTTLED] = "[throttled]",          [GAP_PARTIAL_PERIODS] = "[ends of threads]",
    [GAP_KERNEL] = "[kernel: not sampled]",   [GAP_SWITCHING] = "[switching threads]",
    [GAP_UNREAD] = "[missing from the file]", [GAP_STOLEN] = "[stolen by the hypervisor]",
    [GAP_UNEXPLAINED] = "[not sampled]",      [GAP_HIDDEN] = "[set-uid or unreadable program]",
};

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static uint64_t portion(uint64_t amount, uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)((unsigned __int128)amount * part / whole) : 0;
}

static uint64_t period_of(const Profile *profile)
{
    return profile_source(profile, TIMER_SOURCE)->period;
}

/* Each thread has its own account. What is in none belongs to tasks that ended unseen. */
static void take_own_accounts(Profile *profile)
{
    uint64_t seen = 0;
    for (guint i = 1; i < profile->tasks.threads->len; i++) {
        struct profile_thread *thread = profile_thread(profile, i);
        thread->cpu_time = thread->switched_time + profile_timer_time(profile, thread->untimed);
        seen += thread->cpu_time;
    }
    profile_thread(profile, 0)->cpu_time = excess(profile->account.cpu_time, seen);
}

static void split_among_threads(Profile *profile)
{
    uint64_t switched = 0;
    uint64_t untimed = 0;
    for (guint i = 0; i < profile->tasks.threads->len; i++) {
        switched += profile_thread(profile, i)->switched_time;
        untimed += profile_timer_time(profile, profile_thread(profile, i)->untimed);
    }

    bool switches_stopped = profile->charges.switches_off_time != NO_TIME;
    uint64_t total = profile->account.cpu_time;
    for (guint i = 0; i < profile->tasks.threads->len; i++) {
        struct profile_thread *thread = profile_thread(profile, i);
        uint64_t estimate = profile_timer_time(profile, thread->untimed);
        if (switches_stopped)
            thread->cpu_time =
                thread->switched_time + portion(excess(total, switched), estimate, untimed);
        else
            thread->cpu_time = portion(total, thread->switched_time + estimate, switched + untimed);
        if (thread->cpu_time == 0 &&
            (switches_stopped || !profile->file.finished || !profile->tells.cpu_time))
            thread->cpu_time = NO_TIME;
    }
}

static void sum_processes(Profile *profile)
{
    for (guint i = 0; i < profile->tasks.processes->len; i++)
        profile_process(profile, i)->cpu_time = NO_TIME;
    for (guint i = 0; i < profile->tasks.threads->len; i++) {
        const struct profile_thread *thread = profile_thread(profile, i);
        struct profile_process *process = profile_process(profile, thread->process);
        process->samples += thread->samples;
        if (thread->cpu_time != NO_TIME)
            process->cpu_time =
                thread->cpu_time + (process->cpu_time == NO_TIME ? 0 : process->cpu_time);
    }
}

static uint64_t unsampled_time(const Profile *profile, const struct profile_thread *thread)
{
    return thread->cpu_time == NO_TIME
               ? 0
               : excess(thread->cpu_time, profile_timer_time(profile, thread->sampled));
}

static bool has_other_causes(const Profile *profile)
{
    return !profile->tells.kernel || !profile->tells.cpu_time || profile->sampling.losses.samples ||
           profile->sampling.losses.throttles;
}

static bool is_short(const Profile *profile, const struct profile_thread *thread)
{
    return thread->cpu_time < SHORT_TASK_PERIODS * period_of(profile) ||
           (profile->recording.by_ptrace && thread == profile_thread(profile, 0));
}

/* The most that a thread leaves unsampled: a period on each CPU. On average it is half of that. */
static uint64_t periods_left_by(const Profile *profile, const struct profile_thread *thread)
{
    const struct source *timer = profile_source(profile, TIMER_SOURCE);
    uint64_t period = timer->samples ? profile_timer_time(profile, timer->sampled) / timer->samples
                                     : timer->period;
    if (thread->samples)
        period = profile_timer_time(profile, thread->sampled) / thread->samples;

    return (profile->recording.by_ptrace ? PERIODS_LEFT_BY_PTRACE : MAX(thread->cpus, 1)) * period;
}

/* The part of a thread's unsampled time that it was simply too short-lived for. */
static uint64_t short_time(const Profile *profile, const struct profile_thread *thread)
{
    uint64_t unsampled = unsampled_time(profile, thread);
    if (unsampled == 0 || !is_short(profile, thread))
        return 0;
    if (!has_other_causes(profile) || profile->recording.by_ptrace)
        return unsampled;
    bool is_plain = thread->cpus <= 1 && thread->sampled.own == 0;
    return MIN(unsampled, is_plain ? thread->cpu_time % period_of(profile)
                                   : periods_left_by(profile, thread) / 2);
}

/* What all the short threads, or all the others, are taken to have left in that way. */
static uint64_t periods_left(const Profile *profile, bool by_short_ones)
{
    uint64_t most = 0;
    for (guint i = 1; profile->tells.cpu_time && i < profile->tasks.threads->len; i++) {
        const struct profile_thread *thread = profile_thread(profile, i);
        /* One from before a window has brought as much into it as it leaves. */
        if (profile->extent.window.skipped && thread->start == NO_TIME)
            continue;
        if ((thread->cpu_time == NO_TIME || is_short(profile, thread)) == by_short_ones)
            most += periods_left_by(profile, thread);
    }
    if (profile->recording.system_wide || profile->recording.timers_on_cpus ||
        most <= PERIODS_MISSED_AT_THE_ENDS * period_of(profile))
        return 0;
    return has_other_causes(profile) ? most / 2 : most;
}

/* The kernel splits user from system time by its tick, so this is only a generous bound. */
static uint64_t most_kernel_time(const Profile *profile)
{
    const struct charges *charges = &profile->charges;
    uint64_t total = profile->account.cpu_time;
    if (profile->tells.kernel)
        return 0;
    if (charges->system_time == NO_TIME)
        return total;
    uint64_t of_unwaited_children = excess(total, charges->user_time + charges->system_time);
    return charges->system_time + of_unwaited_children + total / 10 + 30 * MS;
}

static uint64_t switching_time(const Profile *profile)
{
    uint64_t between_switches = 0;
    for (guint i = 0; i < profile->tasks.threads->len; i++)
        between_switches += profile_thread(profile, i)->switched_time;
    bool is_known = profile->recording.waits && !profile->recording.by_ptrace &&
                    profile->file.finished && !profile->sampling.losses.records;
    return is_known ? excess(profile->account.cpu_time, between_switches) : 0;
}

static bool is_partly_unread(const Profile *profile)
{
    return !profile->file.finished || profile->file.damage.damaged_buffers;
}

static bool usage_covers_all(const Profile *profile)
{
    for (guint i = 1; i < profile->tasks.processes->len; i++)
        if (profile_process(profile, i)->end == NO_TIME)
            return false;
    return profile->charges.user_time != NO_TIME;
}

static const char *why_steal_is_unknown(const Profile *profile)
{
    if (profile->recording.by_ptrace)
        return "the scheduler's account does not tell it";
    if (profile->charges.contention.busy == 0 && profile->charges.contention.steal == 0)
        return "the trace has no figure for the machine's steal time";
    if (profile->recording.counting_only &&
        (!usage_covers_all(profile) || profile->extent.outlived.processes))
        return "without timer samples, it takes the resource usage of every process to tell it "
               "from CPU time";
    if (is_partly_unread(profile))
        return "it cannot be told from what is missing from the file";
    if (!profile->tells.kernel && !usage_covers_all(profile))
        return "it cannot be told from kernel time without the resource usage of every process";
    return NULL;
}

/* Steal is known for the whole machine, so the recording gets at most its share of that. */
static uint64_t share_of_steal(const Profile *profile)
{
    uint64_t wanted = profile->charges.contention.busy + profile->charges.contention.steal;
    return portion(profile->charges.contention.steal, MIN(profile->account.cpu_time, wanted),
                   wanted);
}

/* What the scheduler charged as resource usage was not stolen. */
static uint64_t most_stolen_time(const Profile *profile)
{
    if (profile->account.why_steal_is_unknown)
        return 0;
    const struct charges *charges = &profile->charges;
    uint64_t clock = profile->account.cpu_time;
    uint64_t share = share_of_steal(profile);
    return usage_covers_all(profile)
               ? MIN(share, excess(clock, charges->user_time + charges->system_time))
               : share;
}

/* Steal goes before the kernel, whose bound is generous, but leaves what was measured of that. */
static uint64_t stolen_part(const Profile *profile, uint64_t unsampled)
{
    uint64_t in_kernel =
        profile->tells.kernel ? switching_time(profile) : profile->charges.system_time;
    uint64_t stolen = MIN(excess(unsampled, in_kernel), most_stolen_time(profile));
    return stolen > PERIODS_MISSED_AT_THE_ENDS * period_of(profile) ? stolen : 0;
}

static void assign_causes(Profile *profile, uint64_t unsampled, uint64_t short_tasks)
{
    const uint64_t evidence[GAP_KIND_COUNT] = {
        [GAP_SHORT_TASKS] = short_tasks,
        [GAP_LOST] = profile_timer_time(profile, profile->sampling.losses.of_samples),
        [GAP_THROTTLED] = profile->sampling.losses.throttled_time,
        [GAP_PARTIAL_PERIODS] = periods_left(profile, false),
        [GAP_KERNEL] = most_kernel_time(profile),
        [GAP_SWITCHING] = switching_time(profile),
        [GAP_UNREAD] = is_partly_unread(profile) ? UINT64_MAX : 0,
        [GAP_UNEXPLAINED] = UINT64_MAX,
    };
    for (size_t kind = 0; kind < GAP_KIND_COUNT; kind++) {
        profile->account.gaps[kind] =
            kind == GAP_STOLEN ? stolen_part(profile, unsampled) : MIN(unsampled, evidence[kind]);
        unsampled -= profile->account.gaps[kind];
    }
    /* A short task can swap timers with its parent, and take the parent's part-used period along.
     */
    uint64_t *gaps = profile->account.gaps;
    uint64_t taken_along =
        MIN(gaps[GAP_UNEXPLAINED], excess(periods_left(profile, true), gaps[GAP_SHORT_TASKS]));
    gaps[GAP_UNEXPLAINED] -= taken_along;
    gaps[GAP_SHORT_TASKS] += taken_along;
}

static int compare_spans(const void *left, const void *right)
{
    uint64_t a = ((const struct span *)left)->from;
    uint64_t b = ((const struct span *)right)->from;
    return (a > b) - (a < b);
}

/* Each CPU reports its own, so they overlap. */
static void merge_lost_spans(Profile *profile)
{
    g_array_sort(profile->sampling.lost_spans, compare_spans);
    struct span *spans = (struct span *)profile->sampling.lost_spans->data;
    guint count = 0;
    for (guint i = 0; i < profile->sampling.lost_spans->len; i++) {
        if (count > 0 && spans[i].from <= spans[count - 1].until)
            spans[count - 1].until = MAX(spans[count - 1].until, spans[i].until);
        else
            spans[count++] = spans[i];
    }
    g_array_set_size(profile->sampling.lost_spans, count);
}

/* Divides the gap among the losses within it. False if there are none. */
static bool add_where_lost(Profile *profile, struct gap gap)
{
    const struct span *spans = (const struct span *)profile->sampling.lost_spans->data;
    size_t first = BISECT(i, profile->sampling.lost_spans->len, spans[i].until <= gap.from);
    uint64_t length = 0;
    for (size_t i = first; i < profile->sampling.lost_spans->len && spans[i].from < gap.until; i++)
        length += span_overlap(spans[i], gap.from, gap.until);
    if (length == 0)
        return false;
    for (size_t i = first; length > 0; i++) {
        uint64_t overlap = span_overlap(spans[i], gap.from, gap.until);
        struct gap part = {gap.thread, gap.stack, portion(gap.time, overlap, length),
                           MAX(spans[i].from, gap.from), MIN(spans[i].until, gap.until)};
        gap.time -= part.time;
        length -= overlap;
        if (part.time > 0)
            g_array_append_val(profile->account.gap_list, part);
    }
    return true;
}

static void add_gap(Profile *profile, enum gap_kind kind, struct gap gap)
{
    if (gap.time > 0 && !(kind == GAP_LOST && add_where_lost(profile, gap)))
        g_array_append_val(kind == GAP_STOLEN ? profile->account.thefts : profile->account.gap_list,
                           gap);
}

/* Each thread takes a cause's time in proportion to what it lacks, and has it where it fell short.
 */
static void add_gaps(Profile *profile, enum gap_kind kind, uint64_t lacking,
                     const uint64_t *shortfalls)
{
    uint64_t time = profile->account.gaps[kind];
    if (time == 0)
        return;
    uint32_t stack = profile_add_marker(profile, gap_names[kind]);
    if (lacking == 0)
        add_gap(profile, kind,
                (struct gap){0, stack, time, profile->extent.begin, profile->extent.end});
    for (guint i = 0; i < profile->charges.shortfalls->len; i++) {
        const struct shortfall *shortfall = profile_shortfall(profile, i);
        const struct profile_thread *thread = profile_thread(profile, shortfall->thread);
        uint64_t brief = short_time(profile, thread);
        uint64_t part = kind == GAP_SHORT_TASKS ? brief : unsampled_time(profile, thread) - brief;
        struct gap gap = {shortfall->thread, stack,
                          portion(portion(time, part, lacking), shortfall->unsampled,
                                  shortfalls[shortfall->thread]),
                          shortfall->from, shortfall->until};
        add_gap(profile, kind, gap);
    }
}

/* By thread. One whose readings show none, or stop early, falls short over all its life. */
static uint64_t *sum_shortfalls(Profile *profile)
{
    uint64_t *sums = g_new0(uint64_t, profile->tasks.threads->len);
    if (profile->charges.switches_off_time != NO_TIME)
        g_array_set_size(profile->charges.shortfalls, 0);
    for (guint i = 0; i < profile->charges.shortfalls->len; i++)
        sums[profile_shortfall(profile, i)->thread] += profile_shortfall(profile, i)->unsampled;
    for (guint i = 0; i < profile->tasks.threads->len; i++) {
        struct span life = profile_life(profile, profile_thread(profile, i)->start,
                                        profile_thread(profile, i)->end);
        if (sums[i] == 0)
            (void)PROFILE_ADD(profile->charges.shortfalls,
                              (struct shortfall){life.from, life.until, ++sums[i], i});
    }
    return sums;
}

static void take_off_stolen_time(Profile *profile)
{
    for (guint i = 0; i < profile->account.thefts->len; i++) {
        const struct gap *theft = profile_theft(profile, i);
        struct profile_thread *thread = profile_thread(profile, theft->thread);
        thread->stolen_time += theft->time;
        if (thread->cpu_time != NO_TIME)
            thread->cpu_time = excess(thread->cpu_time, theft->time);
    }
    profile->account.cpu_time -= profile->account.gaps[GAP_STOLEN];
    profile->account.total -= profile->account.gaps[GAP_STOLEN];
}

/* Windows and perf keep no task clock, but their switches tell the CPU time. */
static void take_switches_for_clock(Profile *profile)
{
    profile->charges.task_clock = 0;
    profile->charges.untimed = (struct period_sum){0};
    for (guint i = 0; i < profile->tasks.threads->len; i++)
        profile_thread(profile, i)->untimed = (struct period_sum){0};
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        uint64_t time = stint->is_idle ? 0 : stint->left_again - stint->entered;
        profile_thread(profile, stint->thread)->switched_time += time;
        profile->charges.task_clock += time;
    }
}

static void add_hidden_time(Profile *profile)
{
    struct account *account = &profile->account;
    const char *name =
        profile->recording.by_ptrace ? "[could not be stopped]" : gap_names[GAP_HIDDEN];
    uint64_t time = account->gaps[GAP_HIDDEN] = profile->charges.hidden.time;
    account->cpu_time += time;
    account->total += time;
    account->outside = excess(account->outside, time);
    if (time > 0)
        add_gap(profile, GAP_HIDDEN,
                (struct gap){0, profile_add_marker(profile, name), time, profile->extent.begin,
                             profile->extent.end});
}

static uint64_t usage_of(const struct run *run)
{
    return run->usage.user_time == NO_TIME ? 0 : run->usage.user_time + run->usage.system_time;
}

/* `stat` has no samples, so only the resource usage can correct its task clock. */
static void settle_runs(Profile *profile)
{
    struct account *account = &profile->account;
    uint64_t above_usage = 0;
    for (guint i = 0; i < profile->counting.runs->len; i++) {
        struct run *run = profile_run(profile, i);
        uint64_t outside = excess(usage_of(run), run->cpu_time + run->hidden_time);
        if (outside >= LEAST_NOTABLE_OUTSIDE_NS &&
            share_of(outside, usage_of(run)) > MOST_USUAL_OUTSIDE_SHARE)
            run->hidden_time += outside;
        else
            account->outside += outside;
        account->gaps[GAP_HIDDEN] += run->hidden_time;
        account->cpu_time += run->cpu_time + run->hidden_time;
        above_usage += excess(run->cpu_time, usage_of(run));
    }

    uint64_t stolen =
        profile->account.why_steal_is_unknown ? 0 : MIN(above_usage, share_of_steal(profile));
    for (guint i = 0; i < profile->counting.runs->len; i++) {
        struct run *run = profile_run(profile, i);
        run->stolen_time = portion(stolen, excess(run->cpu_time, usage_of(run)), above_usage);
    }
    account->gaps[GAP_STOLEN] = stolen;
    account->total = account->cpu_time -= stolen;
}

void time_balance_settle(Profile *profile)
{
    const struct charges *charges = &profile->charges;
    struct account *account = &profile->account;
    account->why_steal_is_unknown = why_steal_is_unknown(profile);
    if (profile->recording.counting_only) {
        settle_runs(profile);
        sum_processes(profile);
        return;
    }

    if (!profile->tells.cpu_time && profile->tells.waits &&
        (profile_source(profile, TIMER_SOURCE)->samples == 0 ||
         (profile->origin.recorder && !profile->recording.system_wide)))
        take_switches_for_clock(profile);
    account->sampled = profile_timer_time(profile, profile_source(profile, TIMER_SOURCE)->sampled);
    account->cpu_time = (charges->task_clock == NO_TIME ? 0 : charges->task_clock) +
                        profile_timer_time(profile, charges->untimed);
    account->total = MAX(account->cpu_time, account->sampled);
    if (charges->user_time != NO_TIME)
        account->outside = excess(charges->user_time + charges->system_time, account->cpu_time);
    else
        account->outside =
            excess(profile->charges.whole_run.usage, profile->charges.whole_run.task_clock);
    if (profile->recording.by_ptrace)
        take_own_accounts(profile);
    else
        split_among_threads(profile);

    uint64_t lacking = 0;
    uint64_t brief = 0;
    for (guint i = 0; i < profile->tasks.threads->len; i++) {
        lacking += unsampled_time(profile, profile_thread(profile, i));
        brief += short_time(profile, profile_thread(profile, i));
    }
    uint64_t unsampled = account->total - account->sampled;
    assign_causes(profile, unsampled,
                  has_other_causes(profile) ? portion(brief, MIN(unsampled, lacking), lacking)
                                            : brief);
    merge_lost_spans(profile);
    g_autofree uint64_t *shortfalls = sum_shortfalls(profile);
    for (enum gap_kind kind = 0; kind < GAP_KIND_COUNT; kind++)
        add_gaps(profile, kind, kind == GAP_SHORT_TASKS ? brief : lacking - brief, shortfalls);
    take_off_stolen_time(profile);
    add_hidden_time(profile);
    sum_processes(profile);
}
