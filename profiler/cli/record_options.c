#include "profiler/cli/record_options.h"

#include <inttypes.h>

#include "profiler/cli/event_options.h"
#include "profiler/cli/input.h"
#include "profiler/system/command_line.h"
#include "profiler/wpt/wpr_profile.h"

void record_options_clear(RecordOptions *options)
{
    char *texts[] = {options->output,     options->rate,  options->period,   options->backend,
                     options->delay,      options->keep,  options->max_size, options->profile,
                     options->call_graph, options->every, options->retain,   options->push};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->events);
    g_strfreev(options->labels);
    target_arguments_clear(&options->target);
}

bool record_options_parse(RecordOptions *options, const struct command *command, char **argv)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
         "The trace to write (default: " DEFAULT_TRACE ")", "FILE"},
        {"freq", 'F', 0, G_OPTION_ARG_FILENAME, &options->rate,
         "Timer samples a second of CPU time (default: 997, for Python 499, by ptrace 250, with "
         "--every 19)",
         "HZ"},
        {"event", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &options->events, EVENTS_HELP, "EVENT,..."},
        {"count", 'c', 0, G_OPTION_ARG_FILENAME, &options->period,
         "The period of those events, or else of the timer in nanoseconds", "PERIOD"},
        {"no-stacks", 0, 0, G_OPTION_ARG_NONE, &options->no_stacks,
         "Record only the innermost address", NULL},
        {"no-runtimes", 0, 0, G_OPTION_ARG_NONE, &options->no_runtimes,
         "Do not read the functions of Python, Java and Node from their memory", NULL},
        {"no-code", 0, 0, G_OPTION_ARG_NONE, &options->no_code,
         "Do not keep the machine code of hot functions in the trace", NULL},
        {"fixed-rate", 0, 0, G_OPTION_ARG_NONE, &options->fixed_rate,
         "Do not sample faster while tasks are short", NULL},
        {"waits", 0, 0, G_OPTION_ARG_NONE, &options->waits,
         "Also why threads are off the CPU, and who wakes them", NULL},
        {"faults", 0, 0, G_OPTION_ARG_NONE, &options->faults,
         "Also major page faults, with their files", NULL},
        {"delay", 0, 0, G_OPTION_ARG_FILENAME, &options->delay,
         "Begin only after this long, such as 5s, to skip a start-up", "T"},
        {"keep", 0, 0, G_OPTION_ARG_FILENAME, &options->keep,
         "Write only this last stretch: at the end, and at each SIGUSR1", "T"},
        {"max-size", 0, 0, G_OPTION_ARG_FILENAME, &options->max_size,
         "End the recording at this size, such as 500M", "SIZE"},
        {"every", 0, 0, G_OPTION_ARG_FILENAME, &options->every,
         "Write a trace for each window of this length: NAME.1.etl, NAME.2.etl, ...", "T"},
        {"retain", 0, 0, G_OPTION_ARG_FILENAME, &options->retain,
         "Keep only this many of the newest windows", "N"},
        {"push", 0, 0, G_OPTION_ARG_FILENAME, &options->push,
         "Send each window to this server, as OTLP profiles", "URL"},
        {"label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->labels,
         "An attribute of all that is sent; repeatable", "KEY=VALUE"},
        {"push-command-lines", 0, 0, G_OPTION_ARG_NONE, &options->push_command_lines,
         "Also send the command lines of processes", NULL},
        {"plain", 0, 0, G_OPTION_ARG_NONE, &options->plain,
         "Do not compress, for readers that cannot expand", NULL},
        {"backend", 0, 0, G_OPTION_ARG_FILENAME, &options->backend, RECORDING_BACKEND_HELP, "NAME"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &options->quiet, "No status line and no summary",
         NULL},
        {"profile", 0, 0, G_OPTION_ARG_FILENAME, &options->profile,
         "Take the settings from this WPR profile", "X.wprp[!NAME]"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &options->dry_run,
         "Only print the equivalent command line", NULL},
        /* perf's habits. Stacks are on anyway. */
        {"stacks", 'g', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &options->ignored, NULL, NULL},
        {"call-graph", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &options->call_graph, NULL,
         NULL},
        {0},
    };
    options->target.is_optional = &options->dry_run;
    return target_arguments_parse(&options->target, command, entries, argv);
}

bool record_options_add_profile(RecordOptions *options, const struct pmu_machine *machine,
                                GError **error)
{
    g_auto(WprProfile) profile = {0};
    if (!wpr_profile_read(&profile, options->profile, machine, error))
        return false;
    for (guint i = 0; i < profile.remarks->len; i++)
        cli_say("%s", (const char *)profile.remarks->pdata[i]);
    options->waits |= profile.waits;
    options->faults |= profile.faults;
    options->no_stacks |= profile.no_stacks;
    if (profile.rate && !options->rate && !options->period)
        options->rate = g_strdup_printf("%" PRIu64, profile.rate);
    if (profile.events && !options->events) {
        g_autoptr(GRegex) period = g_regex_new(":period=[0-9]+", 0, 0, NULL);
        g_autofree char *events =
            g_regex_replace(period, profile.events, -1, 0, options->period ? "" : "\\0", 0, NULL);
        options->events = g_strdupv((char *[]){events, NULL});
    }
    /* WPR's memory mode keeps as much as fits its buffers. */
    if (profile.ring_bytes && !options->keep)
        options->keep = g_strdup("24h");
    if (profile.ring_bytes && !options->max_size)
        options->max_size = g_strdup_printf("%" PRIu64 "M", profile.ring_bytes >> 20);
    return true;
}

char *record_options_command_line(const RecordOptions *options)
{
    const TargetArguments *target = &options->target;
    g_autofree char *events = options->events ? g_strjoinv(",", options->events) : NULL;
    const struct {
        const char *name;
        bool is_set;
    } flags[] = {{"--no-stacks", options->no_stacks},
                 {"--no-runtimes", options->no_runtimes},
                 {"--no-code", options->no_code},
                 {"--fixed-rate", options->fixed_rate},
                 {"--waits", options->waits},
                 {"--faults", options->faults},
                 {"--plain", options->plain},
                 {"--push-command-lines", options->push_command_lines},
                 {"-q", options->quiet},
                 {"-a", target->all},
                 {"--no-children", target->no_children}};
    const char *const values[][2] = {{"-o", options->output},
                                     {"-F", options->rate},
                                     {"-e", events},
                                     {"-c", options->period},
                                     {"--delay", options->delay},
                                     {"--keep", options->keep},
                                     {"--max-size", options->max_size},
                                     {"--every", options->every},
                                     {"--retain", options->retain},
                                     {"--push", options->push},
                                     {"--backend", options->backend},
                                     {"--user", target->user},
                                     {"--duration", target->duration},
                                     {"-p", target->pids},
                                     {"--cgroup", target->cgroup}};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "truecycle");
    g_strv_builder_add(words, "record");
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        for (size_t part = 0; values[i][1] && part < 2; part++)
            g_strv_builder_add(words, values[i][part]);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i].is_set)
            g_strv_builder_add(words, flags[i].name);
    for (char **label = options->labels; label && *label; label++) {
        g_strv_builder_add(words, "--label");
        g_strv_builder_add(words, *label);
    }
    if (target->words[0])
        g_strv_builder_add(words, "--");
    for (char **word = target->words; *word; word++)
        g_strv_builder_add(words, *word);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return command_line_join(argv);
}
