#include "profiler/cli/target_arguments.h"

#include "base/time_units.h"

enum {
    SHORTEST_DURATION_NS = MS
};

void target_arguments_clear(TargetArguments *arguments)
{
    g_strfreev(arguments->words);
    g_free(arguments->pids);
    g_free(arguments->cgroup);
    g_free(arguments->duration);
    g_free(arguments->user);
}

bool target_arguments_parse(TargetArguments *arguments, const struct command *command,
                            const GOptionEntry *options, char **argv)
{
    const GOptionEntry common[] = {
        {"pid", 'p', 0, G_OPTION_ARG_FILENAME, &arguments->pids,
         "Attach to these running processes and their descendants", "PID,..."},
        {"no-children", 0, 0, G_OPTION_ARG_NONE, &arguments->no_children,
         "With -p, leave out the descendants that exist already", NULL},
        {"cgroup", 0, 0, G_OPTION_ARG_FILENAME, &arguments->cgroup, "Everything in this cgroup",
         "PATH"},
        {"all", 'a', 0, G_OPTION_ARG_NONE, &arguments->all, "The whole system", NULL},
        {"duration", 0, 0, G_OPTION_ARG_FILENAME, &arguments->duration,
         "Stop after this long, such as 30s; or else with the command, or at Ctrl-C", "T"},
        {"user", 0, 0, G_OPTION_ARG_FILENAME, &arguments->user,
         "Run the command as this user (needs root)", "NAME"},
        {0},
    };
    arguments->words = cli_parse(command, &(struct cli_syntax){options, common, true}, argv);
    arguments->options = (struct target_options){{arguments->words, arguments->user},
                                                 arguments->pids,
                                                 arguments->cgroup,
                                                 arguments->all,
                                                 arguments->no_children};
    if (!arguments->words || !cli_time(command, "--duration", arguments->duration,
                                       SHORTEST_DURATION_NS, &arguments->options.duration_ns))
        return false;

    int others = (arguments->pids != NULL) + (arguments->cgroup != NULL) + (arguments->all != 0);
    if (others > 1)
        cli_usage_error(command, "give only one of -p, --cgroup and -a");
    else if (arguments->no_children && !arguments->pids)
        cli_usage_error(command, "--no-children goes with -p");
    else if (others == 0 && !arguments->words[0] &&
             !(arguments->is_optional && *arguments->is_optional))
        cli_usage_error(command,
                        "name a command, as in `truecycle %s -- make`, or give -p, --cgroup or -a",
                        command->name);
    else
        return true;
    return false;
}

int target_arguments_status(const TargetArguments *arguments, int status)
{
    return status == EXIT_OUR_FAILURE && !arguments->words[0] ? EXIT_FAILED : status;
}
