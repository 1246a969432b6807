#include "profiler/cli/event_options.h"

#include "pmu/resolve.h"
#include "profiler/record/target/signals.h"

int event_options_resolve(const struct command *command, const struct pmu_backend *backend,
                          GStrv lists, const char *defaults, GArray *events)
{
    g_autoptr(GError) error = NULL;
    if (!lists)
        pmu_resolve_defaults(&backend->machine, defaults, events);
    for (; lists && *lists; lists++)
        if (!pmu_resolve(&backend->machine, *lists, events, &error))
            return g_error_matches(error, PMU_ERROR, PMU_ERROR_SYNTAX)
                       ? cli_usage_error(command, "%s", error->message)
                       : event_options_fail(error);
    return 0;
}

int event_options_fail(const GError *error)
{
    cli_fail(error);
    if (g_error_matches(error, RECORD_ERROR, RECORD_ERROR_NOT_FOUND))
        return EXIT_NOT_FOUND;
    return g_error_matches(error, RECORD_ERROR, RECORD_ERROR_NOT_EXECUTABLE) ? EXIT_NOT_EXECUTABLE
                                                                             : EXIT_OUR_FAILURE;
}

int event_options_exit_like(const struct command_exit *exit)
{
    /* The shell would have said so, had it been the command's parent. */
    if (exit->signal && exit->signal != SIGINT && exit->signal != SIGPIPE)
        cli_say("the command was killed by SIG%s (%s)",
                sigabbrev_np(exit->signal) ? sigabbrev_np(exit->signal) : "RT",
                g_strsignal(exit->signal));
    if (exit->interrupted_from_terminal && exit->signal == SIGINT)
        signals_die_interrupted();
    return exit->status;
}
