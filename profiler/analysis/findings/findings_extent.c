/* Findings about work that lies outside the recording: before it, after it or beside it. */
#include <inttypes.h>

#include "profiler/analysis/findings/finding_rules.h"
#include "profiler/analysis/model/counter_totals.h"

#define HIDDEN_REMEDY                                                                              \
    "The kernel stops profiling a process when it runs a program that is set-uid, has file "       \
    "capabilities or cannot be read. Put sudo in front of truecycle, and run the program as the "  \
    "user that it would become; or attach with sudo once it runs."

static const char *hidden_remedy(const Profile *profile)
{
    static const char *const for_ptrace[HIDDEN_NOT] = {
        [HIDDEN_CLOSED] = "It is set-uid or unreadable, or has become another user's, so it may "
                          "not be stopped. Record with sudo, or run it as that user.",
        [HIDDEN_DEBUGGED] = "A debugger was tracing it, and there can be only one tracer. Record "
                            "it without that.",
        [HIDDEN_LEAK_CHECK] = "It has LeakSanitizer, whose check a stop could spoil. Run it with "
                              "ASAN_OPTIONS=detect_leaks=0, or build it without.",
        [HIDDEN_32_BIT] = "The ptrace backend does not stop 32-bit programs. Build it for 64 bits, "
                          "or allow perf_event.",
    };
    uint32_t cause = profile->charges.hidden.cause;
    return profile->recording.by_ptrace && cause < HIDDEN_NOT ? for_ptrace[cause] : HIDDEN_REMEDY;
}

static void add_hidden(const Profile *profile, Assessment *assessment, double share)
{
    const struct account *account = &profile->account;
    const struct meta_hidden *hidden = &profile->charges.hidden;
    uint64_t time = account->gaps[GAP_HIDDEN];
    bool is_cut_off = false;
    for (guint i = 0; !profile->recording.by_ptrace && i < profile->counting.runs->len; i++)
        is_cut_off |= counter_totals_are_cut_off(profile_run(profile, i)->cpu_time,
                                                 profile_run(profile, i)->hidden_time);
    g_autofree char *culprit =
        hidden->processes ? g_strdup_printf("%u process%s (%s%s)", hidden->processes,
                                            hidden->processes == 1 ? "" : "es", hidden->name,
                                            hidden->processes == 1 ? "" : ", ...")
                          : g_strdup("processes");

    double of_total = share_of(time, account->total);
    struct finding *finding = assessment_add(
        assessment, "outside-counters", share, hidden_remedy(profile),
        "%s of the CPU time (%s) went to %s that could not be profiled. The CPU time includes "
        "that%s.",
        readable_share(of_total).text,
        readable_time(time / MAX(profile->counting.runs->len, 1)).text, culprit,
        is_cut_off ? "; the counters missed it, so they have no totals" : "");
    if (profile->recording.counting_only ? is_cut_off : of_total > TOLERATED_SHARE)
        finding->severity =
            of_total > 0.5 && !profile->recording.counting_only ? VERDICT_BAD : VERDICT_DEGRADED;
}

static void assess_outside(const Profile *profile, Assessment *assessment)
{
    const struct account *account = &profile->account;
    uint64_t hidden = account->gaps[GAP_HIDDEN];
    uint64_t usage =
        account->outside + MAX(account->cpu_time, profile->charges.whole_run.task_clock + hidden);
    double share = share_of(account->outside, usage);
    bool is_unusual = share > MOST_USUAL_OUTSIDE_SHARE;
    uint64_t in_each_run = account->outside / MAX(profile->counting.runs->len, 1);
    if (hidden)
        add_hidden(profile, assessment, share_of(hidden, usage));
    if (in_each_run < LEAST_NOTABLE_OUTSIDE_NS || share < 0.02)
        return;

    struct finding *finding = assessment_add(
        assessment, "outside-counters", share,
        is_unusual ? HIDDEN_REMEDY
                   : "This is the kernel's work at the very start and end of each process, and "
                     "between threads.",
        "Another %s (%s of the command's resource usage) was spent outside the counters%s, and is "
        "in no other figure.",
        readable_time(in_each_run).text, readable_share(share).text,
        profile->recording.delay ? ", during the delay or after it" : "");
    if (is_unusual)
        finding->severity = share > 0.5 ? VERDICT_BAD : VERDICT_DEGRADED;
}

static void assess_left_out(const Profile *profile, Assessment *assessment)
{
    const struct meta_left_out *left_out = &profile->extent.left_out;
    if (left_out->processes)
        assessment_add(
            assessment, "children-left-out",
            share_of(left_out->time, left_out->time + profile->account.total),
            "Leave out --no-children to see their work too.",
            "--no-children left out %u descendant%s, which used %s of CPU time meanwhile.",
            left_out->processes, plural(left_out->processes),
            readable_time(left_out->time / MAX(profile->counting.runs->len, 1)).text);
}

static bool command_has_ended(const Profile *profile)
{
    for (guint i = 1; i < profile->tasks.processes->len; i++)
        if (profile_process(profile, i)->pid == profile->recording.pid &&
            profile_process(profile, i)->end != NO_TIME)
            return true;
    return false;
}

/* A trace without an Outlived record still shows them as processes without an end. */
static struct meta_outlived find_survivors(const Profile *profile)
{
    struct meta_outlived found = profile->extent.outlived;
    /* A damaged buffer may have held a process's end. */
    if (found.processes || !profile->tells.task_ends || !profile->file.finished ||
        profile->recording.attached || !command_has_ended(profile) || profile->extent.missing ||
        profile->file.damage.damaged_buffers)
        return found;
    for (guint i = 1; i < profile->tasks.processes->len; i++)
        if (profile_process(profile, i)->end == NO_TIME && found.processes++ == 0)
            found.name = profile_process(profile, i)->name;
    return found;
}

static void assess_survivors(const Profile *profile, Assessment *assessment)
{
    struct meta_outlived survivors = find_survivors(profile);
    if (survivors.processes)
        assessment_add(
            assessment, "processes-outlived", NO_SHARE,
            "To measure all of their work, make the command wait for them.",
            "The measurement ended with the command, while %u process%s that it had started "
            "(%s%s) %s.",
            survivors.processes, survivors.processes == 1 ? "" : "es", survivors.name,
            survivors.processes == 1 ? "" : ", ...",
            survivors.at_work ? "went on working" : "ran on")
            ->severity = survivors.at_work ? VERDICT_DEGRADED : VERDICT_GOOD;
}

/* Without a CutShort record, it still shows in a command that has no end or no resource usage. */
static bool is_cut_short(const Profile *profile)
{
    if (profile->extent.is_cut_short || !profile->tells.task_ends || !profile->file.finished ||
        profile->recording.attached || profile->tasks.processes->len == 1 ||
        profile->extent.size_limit || profile->file.damage.damaged_buffers)
        return profile->extent.is_cut_short;
    return profile->recording.counting_only ? profile->charges.user_time == NO_TIME
                                            : profile->recording.pid && !command_has_ended(profile);
}

static void assess_limits(const Profile *profile, Assessment *assessment)
{
    if (profile->extent.missing)
        assessment_add(
            assessment, "windows-missing",
            share_of(profile->extent.missing, profile->extent.duration),
            "That time counts as elapsed, and is in no other figure. A process that lived through "
            "it has a row on each side.",
            "%s between these windows was not recorded, or is in windows that were not named.",
            readable_time(profile->extent.missing).text);
    if (profile->extent.series.number && (profile->extent.window.skipped || is_cut_short(profile)))
        assessment_add(assessment, "window", NO_SHARE,
                       "Times and totals count from the start of this part.",
                       "This is %s of a longer recording, from window %" PRIu64 " on.",
                       readable_time(profile->extent.duration).text, profile->extent.series.number);
    else if (is_cut_short(profile))
        assessment_add(assessment, "cut-short", NO_SHARE,
                       "Totals are those of this stretch, and not of the whole job.",
                       "The target ran on when this trace ended, as after --duration, a signal or "
                       "a key in top.");
    if (profile->recording.delay && !profile->recording.delay_was_cut)
        assessment_add(assessment, "delayed", NO_SHARE, "That time is in none of these figures.",
                       "Nothing was recorded for the first %s, because of --delay.",
                       readable_time(profile->recording.delay).text);
    if (profile->extent.window.keep)
        assessment_add(
            assessment, "window", NO_SHARE,
            profile->extent.duration < profile->extent.window.keep
                ? "No more fitted the memory that --keep may take. Raise --max-size."
                : "Times and totals count from the start of this part.",
            "This is the last %s of a recording of %s.",
            readable_time(profile->extent.duration).text,
            readable_time(profile->extent.window.skipped + profile->extent.duration).text);
    if (profile->extent.size_limit)
        assessment_add(
            assessment, "size-limit", NO_SHARE,
            "Raise --max-size, sample more slowly with -F, or keep the end with --keep.",
            "The recording ended after %s, near its limit of %s, while the target ran on.",
            readable_time(profile->extent.duration).text,
            readable_bytes(profile->extent.size_limit).text);
    if (profile->marking.marks_dropped)
        assessment_add(assessment, "marks-dropped", NO_SHARE,
                       "Mark less often: the queue holds 4,096.",
                       "At least %s mark%s found the recorder's queue full.",
                       readable_count(profile->marking.marks_dropped).text,
                       plural(profile->marking.marks_dropped));
    else if (profile->marking.marks_were_full)
        assessment_add(assessment, "marks-dropped", NO_SHARE,
                       "Mark less often: the queue holds 4,096.",
                       "The recorder's queue of marks was full, so some may be missing.");
}

void findings_of_extent(const Profile *profile, Assessment *assessment)
{
    assess_outside(profile, assessment);
    assess_left_out(profile, assessment);
    assess_survivors(profile, assessment);
    assess_limits(profile, assessment);
}
