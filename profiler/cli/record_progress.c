#include "profiler/cli/record_progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/readable.h"
#include "base/time_units.h"
#include "profiler/cli/input.h"

static void note(void *context, const char *text)
{
    struct record_progress *state = context;
    status_line_hide(&state->line);
    cli_say("%s", text);
}

/* "" if all is well. Steal is not in it: on a shared host it would hide the progress for good. */
static char *describe_trouble(const struct recording_progress *progress)
{
    GString *text = g_string_new(NULL);
    double broken = share_of(progress->events.broken_stacks, progress->events.samples);
    const struct counter_alarm *alarm = &progress->alarm;
    if (alarm->event)
        g_string_append_printf(text, ", %s %s", alarm->event, alarm->what);
    if (progress->events.lost_samples)
        g_string_append_printf(text, ", %s sample%s lost",
                               readable_count(progress->events.lost_samples).text,
                               plural(progress->events.lost_samples));
    if (progress->events.lost_records)
        g_string_append_printf(text, ", %s record%s lost",
                               readable_count(progress->events.lost_records).text,
                               plural(progress->events.lost_records));
    if (alarm->quota)
        g_string_append(text, ", held back by a cgroup's quota");
    if (progress->events.throttles)
        g_string_append(text, ", throttled");
    if (broken > 0.05)
        g_string_append_printf(text, ", %s of stacks broken", readable_share(broken).text);
    return g_string_free(text, false);
}

/* The first seconds are mostly names, which would exaggerate the rate. */
static struct readable describe_growth(struct record_progress *state,
                                       const struct recording_progress *progress)
{
    const uint64_t settled_ns = 1200000000;
    struct readable figure = {""};
    if (progress->elapsed_ns < settled_ns) {
        state->settled_bytes = progress->bytes;
    } else if (state->keep_ns) {
        g_strlcpy(figure.text, " held", sizeof(figure.text));
    } else if (progress->bytes > state->settled_bytes) {
        double seconds = MAX(time_in_seconds(progress->elapsed_ns - settled_ns), 1);
        g_snprintf(figure.text, sizeof(figure.text), " (%s an hour)",
                   readable_bytes((uint64_t)((double)(progress->bytes - state->settled_bytes) /
                                             seconds * 3600))
                       .text);
    }
    return figure;
}

static void show(void *context, const struct recording_progress *progress, bool command_ended)
{
    struct record_progress *state = context;
    if (progress && progress->downloaded >= 0 && !state->quiet && !state->told_of_download &&
        !isatty(STDERR_FILENO)) {
        cli_say("asking debuginfod for debug files, first that of %s", progress->naming);
        state->told_of_download = true;
    }
    if (!progress || state->quiet || (command_ended && !progress->naming)) {
        status_line_hide(&state->line);
        return;
    }
    g_autofree char *trouble = describe_trouble(progress);
    const char *simulated = state->plan->backend->simulated ? " (simulated)" : "";
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, " truecycle%s: ", simulated);
    if (command_ended && progress->downloaded >= 0)
        g_string_append_printf(text, "%s from debuginfod for %s; Ctrl-C skips downloads ",
                               readable_bytes((uint64_t)progress->downloaded).text,
                               progress->naming);
    else if (command_ended)
        g_string_append_printf(text, "naming frames in %s; Ctrl-C skips the rest ",
                               progress->naming);
    else if (*trouble) /* which must not be what a narrow terminal cuts off */
        g_string_append_printf(text, "%s%s ", readable_time(progress->elapsed_ns).text, trouble);
    else if (state->has_windows)
        g_string_append_printf(
            text, "recording %s, %s of CPU time, %s sample%s ",
            readable_time(progress->elapsed_ns).text, readable_time(progress->cpu_time_ns).text,
            readable_count(progress->events.samples).text, plural(progress->events.samples));
    else
        g_string_append_printf(
            text, "recording %s, %s of CPU time, %s sample%s, %s%s%s ",
            readable_time(progress->elapsed_ns).text, readable_time(progress->cpu_time_ns).text,
            readable_count(progress->events.samples).text, plural(progress->events.samples),
            readable_bytes(progress->bytes).text, describe_growth(state, progress).text,
            progress->alarm.steal ? ", high steal" : "");
    status_line_show(&state->line, text->str, *trouble);
}

struct recording_observer record_progress_observer(struct record_progress *state)
{
    return (struct recording_observer){note, show, state};
}

static const char *backend_words(const struct pmu_backend *backend)
{
    if (backend->is_ptrace)
        return ", by ptrace";
    return backend->simulated ? ", simulated counters" : "";
}

void record_progress_conclude(const struct record_progress *state,
                              const struct recording_result *result)
{
    const struct recording_progress *totals = &result->totals;
    if (state->quiet && result->has_moved)
        cli_say("wrote %s", result->path);
    if (state->quiet)
        return;

    g_autofree char *trouble = describe_trouble(totals);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *extent =
        result->window_ns
            ? g_strdup_printf("the last %s of %s", readable_time(result->window_ns).text,
                              readable_time(totals->elapsed_ns).text)
            : g_strdup_printf("%s sample%s", readable_count(totals->events.samples).text,
                              plural(totals->events.samples));
    g_string_printf(text, "wrote %s (%s, %s%s%s%s%s)", result->path, extent,
                    readable_bytes(totals->bytes).text, backend_words(state->plan->backend),
                    state->plan->kernel_permitted ? "" : ", user space only", trouble,
                    totals->alarm.steal ? ", the hypervisor steals time" : "");
    if (result->window_ns && result->window_ns < state->keep_ns)
        g_string_append(text, "\nThat is less than --keep asked for. Raise --max-size.");
    if (totals->survivors)
        g_string_append_printf(text, "\n%u process%s outlived the command, and went on unrecorded.",
                               totals->survivors, totals->survivors == 1 ? "" : "es");

    if (isatty(STDERR_FILENO)) {
        bool is_default = g_str_equal(result->path, DEFAULT_TRACE);
        g_autofree char *quoted = g_shell_quote(result->path);
        g_string_append_printf(text, "\n%s elapsed, %s of CPU time. Next: truecycle %s%s%s",
                               readable_time(totals->elapsed_ns).text,
                               readable_time(totals->cpu_time_ns).text,
                               *trouble || totals->events.samples == 0 ? "check" : "report",
                               is_default ? "" : " ", is_default ? "" : quoted);
        if (result->exit.interrupted_from_terminal)
            fputc('\n', stderr); /* past the terminal's ^C */
    }
    cli_say("%s", text->str);
}
