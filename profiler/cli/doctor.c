#include "profiler/cli/event_options.h"
#include "profiler/output/text/checkup.h"

static int run(const struct command *command, char **argv)
{
    g_autofree char *backend_name = NULL;
    gboolean as_json = false;
    const GOptionEntry options[] = {
        {"backend", 0, 0, G_OPTION_ARG_FILENAME, &backend_name, BACKEND_HELP, "NAME"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON, for a bug report", NULL},
        {0},
    };
    g_auto(GStrv) words = cli_parse(command, &(struct cli_syntax){options}, argv);
    struct pmu_backend backend;
    if (!words || !cli_counting_backend(command, backend_name, &backend))
        return EXIT_USAGE;
    if (words[0])
        return cli_usage_error(command, "doctor examines this machine, and takes no '%s'",
                               words[0]);

    g_autoptr(Checkup) checkup = doctor_examine(&backend);
    struct terminal terminal = terminal_of(stdout);
    if (as_json)
        checkup_print_json(stdout, checkup);
    else
        checkup_print_text(&terminal, checkup);
    return cli_finish(checkup->assessment->verdict == VERDICT_GOOD ? EXIT_DONE
                                                                   : EXIT_PROBLEM_FOUND);
}

const struct command command_doctor = {
    "doctor",
    "",
    "Try what works on this machine, and say how to mend the rest.",
    "  truecycle doctor\n"
    "  truecycle doctor --json > for-the-bug-report.json\n",
    run,
};
