#include "profiler/output/text/text_summary.h"

#include "base/readable.h"
#include "base/safe_text.h"
#include "profiler/analysis/model/core_types.h"
#include "profiler/analysis/model/counter_totals.h"
#include "profiler/analysis/model/metrics.h"
#include "profiler/analysis/model/slot_shares.h"
#include "profiler/output/text/text_charts.h"
#include "profiler/output/text/text_line.h"

enum {
    LONGEST_COMMAND = 300,
};

static const enum style verdict_styles[] = {STYLE_GOOD, STYLE_WARNING, STYLE_BAD};

static void print_origin(const struct terminal *terminal, const Profile *profile)
{
    const struct meta_machine *machine = &profile->machine;
    if (profile->tells.system == SYSTEM_WINDOWS) {
        text_line_print(terminal, "Trace", "written by Windows, build %u, with %u CPU%s",
                        profile->file.header.os_build, profile->file.header.cpu_count,
                        plural(profile->file.header.cpu_count));
        return;
    }
    if (profile->recording.command) {
        g_autofree char *command =
            terminal_shorten(terminal, profile->recording.command,
                             terminal->width == SIZE_MAX ? SIZE_MAX : LONGEST_COMMAND);
        text_line_print(terminal,
                        profile->recording.attached && !profile->origin.recorder ? "Target"
                                                                                 : "Command",
                        "%s", command);
    }
    if (machine->cpu && !machine->cpu_count)
        text_line_print(terminal, "CPU", "%s", machine->cpu);
    else if (machine->cpu)
        text_line_print(terminal, "CPU", "%s, %u CPU%s%s, Linux %s", machine->cpu,
                        machine->cpu_count, plural(machine->cpu_count),
                        *machine->hypervisor ? ", virtual" : "", machine->kernel);
}

/* " +- 1.2 %", or nothing for an exact figure. */
static struct readable margin_of(const struct terminal *terminal, const struct metric *metric)
{
    struct readable figure = {""};
    if (metric->margin >= 0 && metric->value > 0)
        g_snprintf(figure.text, sizeof(figure.text), " %s %s", terminal->unicode ? "±" : "+-",
                   readable_share(metric->margin / metric->value).text);
    return figure;
}

static void print_ending(const struct terminal *terminal, const Profile *profile)
{
    if (profile->counting.runs->len > 1)
        text_line_print(terminal, "Runs",
                        "%u; figures are means with their 95 %% confidence intervals",
                        profile->counting.runs->len);
    int32_t status = profile_failure_status(profile);
    if (status != 0)
        text_line_print(terminal, "Status", "%d%s%s", status,
                        status > 128 ? ", as after the signal: " : "",
                        status > 128 ? g_strsignal(status - 128) : "");
}

static void print_times(const struct terminal *terminal, const Profile *profile,
                        const struct metrics *metrics)
{
    const struct metric *elapsed = &metrics->of[METRIC_ELAPSED];
    const struct metric *cpu_time = &metrics->of[METRIC_CPU_TIME];

    if (elapsed->known)
        text_line_print(terminal, "Elapsed", "%s%s", readable_seconds(elapsed->value).text,
                        margin_of(terminal, elapsed).text);
    else
        text_line_print(terminal, "Elapsed", "unknown: %s", elapsed->why);
    double recorded = elapsed->value - time_in_seconds(profile->extent.missing);
    if (cpu_time->known && !elapsed->known)
        text_line_print(terminal, "CPU time", "%s (%s)", readable_seconds(cpu_time->value).text,
                        cpu_time->why);
    else if (cpu_time->known)
        text_line_print(terminal, "CPU time", "%s%s, or %.2f CPUs busy (%s)",
                        readable_seconds(cpu_time->value).text, margin_of(terminal, cpu_time).text,
                        recorded > 0 ? cpu_time->value / recorded : 0, cpu_time->why);
    else
        text_line_print(terminal, "CPU time", "unknown: %s", cpu_time->why);
}

static void print_memory(const struct terminal *terminal, const struct metric *peak)
{
    if (peak->known)
        text_line_print(terminal, "Memory", "%s%s resident at the peak (%s)",
                        readable_bytes((uint64_t)peak->value).text, margin_of(terminal, peak).text,
                        peak->why);
}

static void print_waits(const struct terminal *terminal, const Profile *profile,
                        const struct metrics *metrics)
{
    if (profile->tells.waits) {
        text_line_print(terminal, "Off CPU", "%s blocked and %s runnable, over all threads",
                        readable_time(profile->waiting.wait_time).text,
                        readable_time(profile->waiting.inactive_time).text);
        text_charts_busy_cpus(terminal, profile);
    }
    const struct metric *minor = &metrics->of[METRIC_MINOR_FAULTS];
    if (profile->tells.faults)
        text_line_print(terminal, "Faults", "%s major%s%s%s",
                        readable_count(profile->paging.fault_totals.major).text,
                        minor->known ? ", " : "",
                        minor->known ? readable_count(profile->paging.fault_totals.minor).text : "",
                        minor->known ? " minor" : "");
}

static void print_ratio(const struct terminal *terminal, const char *label, const char *lead,
                        const struct metric *metric)
{
    if (metric->known)
        text_line_print(terminal, label, "%s%.3f%s (%s)", lead, metric->value,
                        margin_of(terminal, metric).text, metric->why);
    else
        text_line_print(terminal, label, "%sunknown: %s", lead, metric->why);
}

/* Without a PMU, a finding says it once for all. */
static void print_ratios(const struct terminal *terminal, const Profile *profile,
                         const struct metrics *metrics)
{
    bool any = false;
    for (guint i = 0; i < profile->counting.counters->len; i++)
        any |= pmu_role_always_counts(profile_counter(profile, i)->role) &&
               !*profile_counter(profile, i)->about.problem;
    if (!any)
        return;
    print_ratio(terminal, "CPI", "", &metrics->of[METRIC_CPI]);
    if (profile->tells.cpu_time || metrics->of[METRIC_FREQUENCY_RATIO].known)
        print_ratio(terminal, "Clock", "frequency ratio ", &metrics->of[METRIC_FREQUENCY_RATIO]);
}

static void print_core_types(const struct terminal *terminal, const Profile *profile)
{
    for (unsigned core = 0; core < core_types_in(profile); core++) {
        struct core_type_totals totals = core_type_totals(profile, core);
        g_autofree char *cpi = totals.cpi < 0 ? NULL : g_strdup_printf(", CPI %.3f", totals.cpi);
        text_line_print(terminal, core ? "" : "Cores", "%s: %s%s",
                        profile->counting.core_types[core],
                        totals.seconds > 0 ? readable_seconds(totals.seconds).text : "not used",
                        cpi ? cpi : "");
    }
}

static void print_slots(const struct terminal *terminal, const struct metrics *metrics)
{
    static const char *const words[SLOT_SHARE_COUNT] = {
        "retiring (useful work)", "bad speculation (work that was thrown away)",
        "front end (waiting for instructions)", "back end (waiting for data or execution units)"};
    if (!metrics->of[METRIC_RETIRING].known) {
        text_line_print(terminal, "Top-down", "unknown: %s", metrics->of[METRIC_RETIRING].why);
        return;
    }
    for (size_t i = 0; i < SLOT_SHARE_COUNT; i++) {
        const struct metric *share = &metrics->of[METRIC_RETIRING + i];
        g_autofree char *margin =
            g_strdup_printf(" %s %.1f", terminal->unicode ? "±" : "+-", share->margin * 100);
        text_line_print(terminal, i ? "" : "Top-down", "%4.1f%s %% %s", share->value * 100,
                        share->margin >= 0 ? margin : "", words[i]);
    }
}

static void print_sources(const struct terminal *terminal, const Profile *profile)
{
    const struct source *timer = profile_source(profile, TIMER_SOURCE);
    const char *scope = profile->origin.recorder && profile->tells.kernel ? ""
                        : profile->tells.kernel                           ? ", user and kernel"
                                                                          : ", user space only";
    uint64_t faster = profile->origin.recorder ? 0 : timer->samples - timer->sampled.usual;
    g_autofree char *others =
        faster ? g_strdup_printf(" (%s of them at %.0f Hz)", readable_count(faster).text,
                                 1e9 * (double)faster / (double)timer->sampled.own)
               : g_strdup("");
    /* Each has its own weight, and the rate falls where they cost too much. */
    if (timer->period && profile->recording.by_ptrace)
        text_line_print(
            terminal, "Samples", "%s by ptrace, at %.0f Hz", readable_count(timer->samples).text,
            1e9 / (double)(timer->samples
                               ? profile_timer_time(profile, timer->sampled) / timer->samples
                               : timer->period));
    else if (timer->period)
        text_line_print(terminal, "Samples", "%s from the timer at %.0f Hz%s%s",
                        readable_count(timer->samples).text, 1e9 / (double)timer->period, others,
                        profile->tells.system == SYSTEM_LINUX ? scope : ", idle ones left out");
    for (guint i = TIMER_SOURCE + 1;
         i < profile->sampling.sources->len && profile_source(profile, i)->kind == SOURCE_SAMPLED;
         i++) {
        const struct source *source = profile_source(profile, i);
        const char *label = i == TIMER_SOURCE + 1 && !timer->period ? "Samples" : "";
        if (source->samples == 0 && profile->tells.no_readings)
            text_line_print(terminal, label, "none from %s", source->name);
        else
            text_line_print(terminal, label, "%s from %s, one in %s",
                            readable_count(source->samples).text, source->name,
                            readable_count(source->period).text);
    }
}

static void print_stacks(const struct terminal *terminal, const Profile *profile,
                         const Assessment *assessment)
{
    if (assessment->named_frames < 0)
        return;
    if (assessment->complete_stacks >= 0)
        text_line_print(terminal, "Stacks", "%s reach their root",
                        readable_share(assessment->complete_stacks).text);
    else if (profile->tells.stack_roots)
        text_line_print(terminal, "Stacks", "not recorded");
    if (assessment->named_time >= 0)
        text_line_print(terminal, "Names", "%s of the CPU time is in functions that have a name",
                        readable_share(assessment->named_time).text);
    else
        text_line_print(terminal, "Names", "%s of frames have one",
                        readable_share(assessment->named_frames).text);
}

void text_summary_findings(const struct terminal *terminal, const Assessment *assessment,
                           enum verdict least)
{
    for (guint i = 0; i < assessment->findings->len; i++) {
        const struct finding *finding = assessment->findings->pdata[i];
        if (finding->severity < least)
            continue;
        bool is_note = finding->severity == VERDICT_GOOD;
        g_autofree char *label =
            g_strdup_printf("%s%s [%s]:", finding->allowed ? "allowed " : "",
                            assessment_severity_name(finding->severity), finding->code);
        g_autofree char *message = safe_text(finding->message);
        g_autofree char *remedy = safe_text(finding->remedy);

        fputc('\n', terminal->stream);
        terminal_put(terminal, is_note ? STYLE_STRONG : verdict_styles[finding->severity], label);
        fputc(' ', terminal->stream);
        terminal_put_wrapped(terminal, STYLE_PLAIN, message, strlen(label) + 1, 2);
        fputs("  ", terminal->stream);
        terminal_put_wrapped(terminal, STYLE_FAINT, remedy, 2, 2);
    }
}

static void print_figures(const struct terminal *terminal, const Profile *profile,
                          const Assessment *assessment)
{
    struct metrics metrics = metrics_compute(profile);
    print_origin(terminal, profile);
    print_ending(terminal, profile);
    print_times(terminal, profile, &metrics);
    if (profile->recording.counting_only)
        print_memory(terminal, &metrics.of[METRIC_PEAK_MEMORY]);
    print_waits(terminal, profile, &metrics);
    print_ratios(terminal, profile, &metrics);
    print_core_types(terminal, profile);
    if (slot_shares_were_asked(profile))
        print_slots(terminal, &metrics);
    print_sources(terminal, profile);
    print_stacks(terminal, profile, assessment);
    text_summary_verdict(terminal, assessment);
}

void text_summary_print(const struct terminal *terminal, const Profile *profile,
                        const Assessment *assessment)
{
    print_figures(terminal, profile, assessment);
    text_summary_findings(terminal, assessment, VERDICT_GOOD);
}

void text_summary_print_briefly(const struct terminal *terminal, const Profile *profile,
                                const Assessment *assessment)
{
    g_autoptr(GString) notes = g_string_new(NULL);
    for (guint i = 0; i < assessment->findings->len; i++) {
        const struct finding *finding = assessment->findings->pdata[i];
        if (finding->severity == VERDICT_GOOD && !strstr(notes->str, finding->code))
            g_string_append_printf(notes, "%s%s", notes->len ? ", " : "", finding->code);
    }
    print_figures(terminal, profile, assessment);
    if (notes->len)
        text_line_print(terminal, "Notes", "%s; `truecycle check` explains", notes->str);
    text_summary_findings(terminal, assessment, VERDICT_DEGRADED);
}

void text_summary_verdict(const struct terminal *terminal, const Assessment *assessment)
{
    text_line_start(terminal, "Verdict");
    terminal_put(terminal, verdict_styles[assessment->verdict],
                 assessment_verdict_name(assessment->verdict));
    fputc('\n', terminal->stream);
}
