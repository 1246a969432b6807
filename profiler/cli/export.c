#include "profiler/cli/destination.h"
#include "profiler/cli/input.h"
#include "profiler/output/folded.h"
#include "profiler/output/text_summary.h"
#include "profiler/record/same_file.h"

struct folded_export {
    const Profile *profile;
    const Table *stacks;
    const struct source *source;
};

static void write_folded(FILE *stream, const void *context)
{
    const struct folded_export *export = context;
    folded_print(stream, export->profile, export->stacks,
                 export->source->kind != SOURCE_SAMPLED && export->source->in_seconds);
}

/* The format has no place for doubts, so they go to standard error. */
static void warn_if_doubtful(const Profile *profile)
{
    g_autoptr(Assessment) assessment = assess(profile, NULL);
    if (assessment->verdict == VERDICT_GOOD)
        return;
    struct terminal terminal = terminal_of(stderr);
    cli_say("the trace's verdict is %s.", verdict_name(assessment->verdict));
    text_findings_print(&terminal, assessment, VERDICT_DEGRADED);
}

static int run(const struct command *command, char **argv)
{
    g_autofree char *format = NULL;
    g_autofree char *output = NULL;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "folded (default: OUT's ending)",
         "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write to this file (default: standard output)", "OUT"},
        {0},
    };
    g_auto(Input) input = {0};
    if (!input_parse(&input, command, options, INPUT_SELECTION, argv))
        return EXIT_USAGE;
    if (format ? !g_str_equal(format, "folded") : !output || !g_str_has_suffix(output, ".folded"))
        return cli_usage_error(command, "this version exports one format: give --format folded");
    if (output && is_same_file(output, input.path))
        return cli_usage_error(command, "'%s' is the trace itself; choose another name", output);

    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = input_load(&input, &error);
    g_autoptr(Table) stacks = profile ? view_stacks(profile, &input.selection, &error) : NULL;
    if (!stacks)
        return cli_fail(error);
    if (profile->recording.counting_only) {
        cli_say("%s holds counts from `stat`, and no stacks", input.path);
        return EXIT_FAILED;
    }
    warn_if_doubtful(profile);
    return destination_write(
        output, write_folded,
        &(struct folded_export){profile, stacks, profile_source(profile, input.selection.source)});
}

const struct command command_export = {
    "export",
    "[FILE]",
    "Write a trace's stacks for other tools.",
    "  truecycle export --format folded | flamegraph.pl > flame.svg\n"
    "  truecycle export build.etl --process cc1plus -o cc1plus.folded\n",
    run,
};
