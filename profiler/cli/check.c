#include "profiler/analysis/findings/findings.h"
#include "profiler/cli/input.h"
#include "profiler/output/export/json.h"
#include "profiler/output/text/text_summary.h"

static int run(const struct command *command, char **argv)
{
    g_auto(GStrv) allow = NULL;
    gboolean as_json = false;
    const GOptionEntry options[] = {
        {"allow", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &allow, ALLOW_HELP, "CODE,..."},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    g_auto(Input) input = {0};
    if (!input_parse(&input, command, options, INPUT_WHOLE_TRACE, argv))
        return EXIT_USAGE;
    g_auto(GStrv) allowed = input_allowed_codes(command, allow);
    if (!allowed)
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = input_load(&input, &error);
    if (!profile)
        return cli_fail(error);

    g_autoptr(Assessment) assessment = findings_assess(profile, allowed);
    struct terminal terminal = terminal_of(stdout);
    if (as_json)
        json_print_check(stdout, profile, assessment);
    else
        text_summary_print(&terminal, profile, assessment);
    return cli_finish(assessment->verdict == VERDICT_GOOD ? EXIT_DONE : EXIT_PROBLEM_FOUND);
}

const struct command command_check = {
    "check",
    "[FILE...]",
    "Say whether a trace can be trusted; exit with 3 unless it is good.",
    "  truecycle check\n"
    "  truecycle check build.etl --allow short-processes --json\n",
    run,
};
