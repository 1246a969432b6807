#include "profiler/output/text_summary.h"

#include "profiler/analysis/figures.h"
#include "profiler/analysis/metrics.h"

enum {
    LABEL_WIDTH = 9,
    LONGEST_COMMAND = 300,
};

static const enum style verdict_styles[] = {STYLE_GOOD, STYLE_WARNING, STYLE_BAD};

static void put_label(const struct terminal *terminal, const char *label)
{
    terminal_put(terminal, STYLE_STRONG, label);
    fprintf(terminal->stream, "%*s", LABEL_WIDTH - (int)strlen(label), "");
}

void text_summary_line(const struct terminal *terminal, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *safe = text_make_safe(text);
    put_label(terminal, label);
    terminal_put_wrapped(terminal, STYLE_PLAIN, safe, LABEL_WIDTH, LABEL_WIDTH);
}

static void print_origin(const struct terminal *terminal, const Profile *profile)
{
    const struct meta_machine *machine = &profile->machine;
    if (!profile->is_ours) {
        text_summary_line(terminal, "Trace", "written by Windows, build %u, with %u CPU%s",
                          profile->header.os_build, profile->header.cpu_count,
                          plural(profile->header.cpu_count));
        return;
    }
    if (profile->recording.command) {
        g_autofree char *command =
            text_shorten(terminal, profile->recording.command,
                         terminal->width == SIZE_MAX ? SIZE_MAX : LONGEST_COMMAND);
        text_summary_line(terminal, "Command", "%s", command);
    }
    if (machine->cpu)
        text_summary_line(terminal, "CPU", "%s, %u CPU%s%s, Linux %s", machine->cpu,
                          machine->cpu_count, plural(machine->cpu_count),
                          *machine->hypervisor ? ", virtual" : "", machine->kernel);
}

static void print_times(const struct terminal *terminal, const struct metrics *metrics)
{
    const struct metric *elapsed = &metrics->of[METRIC_ELAPSED];
    const struct metric *cpu_time = &metrics->of[METRIC_CPU_TIME];

    text_summary_line(terminal, "Elapsed", "%s", figure_seconds(elapsed->value).text);
    if (cpu_time->known)
        text_summary_line(terminal, "CPU time", "%s, or %.2f CPUs busy (%s)",
                          figure_seconds(cpu_time->value).text,
                          elapsed->value > 0 ? cpu_time->value / elapsed->value : 0, cpu_time->why);
    else
        text_summary_line(terminal, "CPU time", "unknown: %s", cpu_time->why);
}

static void print_sources(const struct terminal *terminal, const Profile *profile)
{
    const struct source *timer = profile_source(profile, TIMER_SOURCE);
    const char *scope =
        profile->recording.kernel_sampled ? ", user and kernel" : ", user space only";
    if (timer->period)
        text_summary_line(terminal, "Samples", "%s from the timer at %.0f Hz%s",
                          figure_count(timer->samples).text, 1e9 / (double)timer->period,
                          profile->is_ours ? scope : ", idle ones left out");
}

static void print_stacks(const struct terminal *terminal, const Profile *profile,
                         const Assessment *assessment)
{
    if (assessment->named_frames < 0)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    if (assessment->complete_stacks >= 0)
        g_string_printf(text, "%s reach their root; ",
                        figure_share(assessment->complete_stacks).text);
    else if (profile->is_ours)
        g_string_assign(text, "not recorded; ");
    text_summary_line(terminal, "Stacks", "%s%s of frames are named", text->str,
                      figure_share(assessment->named_frames).text);
}

void text_findings_print(const struct terminal *terminal, const Assessment *assessment,
                         enum verdict least)
{
    for (guint i = 0; i < assessment->findings->len; i++) {
        const struct finding *finding = assessment->findings->pdata[i];
        if (finding->severity < least)
            continue;
        bool is_note = finding->severity == VERDICT_GOOD;
        g_autofree char *label =
            g_strdup_printf("%s%s [%s]:", finding->allowed ? "allowed " : "",
                            is_note ? "note" : verdict_name(finding->severity), finding->code);
        g_autofree char *message = text_make_safe(finding->message);
        g_autofree char *remedy = text_make_safe(finding->remedy);

        fputc('\n', terminal->stream);
        terminal_put(terminal, is_note ? STYLE_STRONG : verdict_styles[finding->severity], label);
        fputc(' ', terminal->stream);
        terminal_put_wrapped(terminal, STYLE_PLAIN, message, strlen(label) + 1, 2);
        fputs("  ", terminal->stream);
        terminal_put_wrapped(terminal, STYLE_FAINT, remedy, 2, 2);
    }
}

void text_summary_print(const struct terminal *terminal, const Profile *profile,
                        const Assessment *assessment)
{
    struct metrics metrics = metrics_compute(profile);
    print_origin(terminal, profile);
    print_times(terminal, &metrics);
    print_sources(terminal, profile);
    print_stacks(terminal, profile, assessment);

    put_label(terminal, "Verdict");
    terminal_put(terminal, verdict_styles[assessment->verdict], verdict_name(assessment->verdict));
    fputc('\n', terminal->stream);
    text_findings_print(terminal, assessment, VERDICT_GOOD);
}
